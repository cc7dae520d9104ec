"""What `-V` says: silent unless someone listens."""

from collections.abc import Callable

_listener: Callable[[str], object] | None = None


def listen(listener: Callable[[str], object] | None) -> None:
    """Send every later note, from any thread, to `listener`; None ends that."""
    global _listener
    _listener = listener


def note(text: str) -> None:
    if _listener is not None:
        _listener(text)
