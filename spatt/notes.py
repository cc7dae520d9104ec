"""What `-V` says. It goes to the logger `spatt`, at level INFO."""

import sys


def note(text: str) -> None:
    """Nobody can be listening unless `logging` is loaded, and to load it would add 2 ms to every start."""
    if "logging" in sys.modules:
        import logging

        logging.getLogger("spatt").info(text)
