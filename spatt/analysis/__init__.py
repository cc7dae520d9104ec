"""What each subcommand does, as a typed function."""
