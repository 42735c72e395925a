"""The records of what a turn changed. They are apart from the others, which the prompt hook loads."""

from typing import NamedTuple


class FileChange(NamedTuple):
    path: str
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()


class Edit(NamedTuple):
    """The hashes of the lines that one turn added to and removed from one file."""

    turn: int
    file: str  # the checksum of its path
    path: str  # empty if the session no longer names it
    first: float
    last: float
    added: tuple[int, ...]
    removed: tuple[int, ...]


class Work(NamedTuple):
    """What can tie a session to commits."""

    key: str
    began: float = 0.0
    edits: tuple[Edit, ...] = ()
    printed: tuple[tuple[int, str], ...] = ()  # a turn, and a commit id that its `git commit` printed
