"""The files and clones that this process could not read. The command line names them when it ends."""

from collections.abc import Iterator
from contextlib import contextmanager

from gitmem.base.errors import EncodingError

_messages: dict[str, str] = {}  # by path


def add(error: EncodingError, message: str = "") -> None:
    _messages[error.path] = message or str(error)


def add_place(path: object, message: str) -> None:
    _messages[str(path)] = message


@contextmanager
def if_unreadable() -> Iterator[None]:
    """Leave the block if it reads a file that is not UTF-8, so that one such file costs only its own text."""
    try:
        yield
    except EncodingError as error:
        add(error)


def take() -> list[str]:
    """Return a message for each file that was skipped since the last call."""
    return [_messages.pop(path) for path in list(_messages)]
