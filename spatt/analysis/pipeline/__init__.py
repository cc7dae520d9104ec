"""The steps that the subcommands share. `run.py` shows them in order."""
