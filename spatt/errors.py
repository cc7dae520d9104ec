"""What can go wrong. A message is one line that names the cause and, where there is one, the cure."""


class SpattError(Exception):
    exit_status = 1


class DataError(SpattError):
    """An input cannot be used."""


class NothingUsable(DataError):
    """A unit is sound, but has too few letters to analyse."""


class ReaderGone(SpattError):
    """The reader of standard output has stopped, as `head` does."""


class UsageError(SpattError):
    """The options or a pattern are wrong."""

    exit_status = 2


class WrongType(UsageError, TypeError):
    """A keyword of the API has a value that it does not take."""


class LimitError(UsageError):
    """The job is larger than a limit allows."""


class SpattWarning(UserWarning):
    """The result stands, but the user should know something about it."""


class Finding(SpattWarning):
    """What a run has found out for itself and must say, though nothing is amiss."""


class SkippedFile(SpattWarning):
    """Under --keep-going a bad file was left out. The command line always says so, and ends with status 1."""
