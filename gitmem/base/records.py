"""The records that pass between layers. Named tuples, because hooks cannot afford dataclasses."""

from collections.abc import Callable
from typing import NamedTuple

SUPERSEDED = "[SUPERSEDED"
# How a turn starts in a session file, and the labels of the lines nested under it.
BULLET = r"(?i:<private>)?[-*] (\d\d?:\d\d)(?::\d\d)? [—–-] (?i:User): "
REPLY_BREAK = "\n\n\n"  # parts the replies of a turn in its `Part.body`
PROSE_LABELS = ("request", "also", "answer", "plan", "narration", "reply")  # their texts may span lines
TURN_LABELS = ("turn", "edited", "ran", "stopped", *PROSE_LABELS)


class Part(NamedTuple):
    """A piece of a document that has an id of its own: a turn, a summary, a section of a note."""

    anchor: str
    when: float
    request: str = ""  # what the user asked, or a note's title and heading
    body: str = ""  # what the agent replied, or the text of a summary or note
    commands: tuple[str, ...] = ()
    edited: tuple[str, ...] = ()
    read: tuple[str, ...] = ()
    branch: str = ""
    superseded: bool = False
    written: tuple[tuple[str, float, str], ...] = ()  # each file's checksum, time and added lines' hashes
    teaches: bool = True  # false for a turn that was made while learning was off


class Entry(NamedTuple):
    """What a listing knows about a session or a note."""

    id: str
    kind: str  # "session", "team" for a teammate's session, or "note" for any text from the bank
    key: str  # the client's full session id, or the note's path in the bank
    when: float  # the last activity
    source: str  # the bank-relative file
    branch: str = ""
    author: str = ""
    title: str = ""
    digest: str = ""  # a session's entry under "# Recent Sessions"
    worktree: str = ""  # the only worktree that sees it; empty for all of them
    retells: str = ""  # for a progress entry: the first 8 characters of its session's id
    home: str = ""  # the worktree in which a session began
    left_open: str = ""  # a line for each thing that a session left unfinished
    opening: str = ""  # for a session of one turn: its first words, which a script's calls have in common
    one_shot: bool = False  # a session of one turn, which the client says that a program started

    @property
    def is_session(self) -> bool:
        return self.kind in ("session", "team")


class Document(NamedTuple):
    """A session or note as the index takes it: redacted, with no private text."""

    entry: Entry
    parts: tuple[Part, ...]
    stamp: str  # changes whenever the file behind it does
    decisions: tuple[str, ...] = ()  # those that a session's summary lists


class Hit(NamedTuple):
    """The part of a document that best matches a query."""

    entry: Entry
    anchor: str
    when: float
    summary: str
    superseded: bool
    score: float = 0.0
    fate: str = "unknown"
    commits: tuple[str, ...] = ()
    reversed_by: str = ""  # the id of a later part that takes its decision back
    repo: str = ""  # its clone's path, if the search went across repositories

    @property
    def id(self) -> str:
        return f"{self.entry.id}:{self.anchor}" if self.anchor else self.entry.id


class Neighbour(NamedTuple):
    """A passage whose meaning is near a query's."""

    checksum: int  # of its block
    place: int
    passage: int
    cosine: float  # on a scale where unrelated texts have 0, whatever the model
    score: float  # of its whole block, for ranking; what all of the bank has in common counts less


class Meaning(NamedTuple):
    """The questions that the embedding model can answer. The server has it loaded."""

    nearest: Callable[[str], list[Neighbour]]  # to a query
    # Takes a prompt, its chat's passages and some blocks' checksums. Gives each embedded block's cosine.
    closeness: Callable[[str, list[str], list[int]], dict[int, float]]


class FileChange(NamedTuple):
    """The lines that an edit added to and removed from one file."""

    path: str
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()


class Chat(NamedTuple):
    """A conversation, and where its client keeps the transcript."""

    agent: str
    id: str
    transcript: str
