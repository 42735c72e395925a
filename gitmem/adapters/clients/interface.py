"""What a client provides for its hooks and its transcripts. `installing.Installer` is the third part."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from gitmem.adapters.clients.events import Event

Record = dict[str, Any]


class Hooks(Protocol):
    """A client's `hooks` module. Every prompt waits for it to load, so it imports nothing."""

    MOMENTS: dict[str, str]  # for each event: start, prompt, tool, stop, failure or end
    FOLDER_VARIABLE: str  # names the project's folder; empty if none does
    SESSION_VARIABLE: str  # names the chat to the agent's commands; empty if none does

    def read_turn(self, fields: dict[str, str]) -> tuple[str, str, str]:
        """From a payload's text fields: the turn's id, the prompt as the user typed it, the last reply."""

    def refusal(self, reason: str) -> dict[str, object]:
        """The answer that keeps a tool from running."""

    def still_in_context(self, transcript_tail: str) -> str:
        """The part that the model still has, with injected text as gitmem gave it."""


class Origin(NamedTuple):
    session: str
    folder: str
    copied: bool  # a fork, which starts with another chat's records


class Reader(ABC):
    """Feed it a transcript's records in order, from the offset `start`."""

    def __init__(self, transcript: Path, start: int = 0) -> None:
        self.transcript, self.start = transcript, start

    @staticmethod
    @abstractmethod
    def folders(roots: list[Path]) -> list[Path]:
        """Those that may hold chats begun in or below these roots, among others."""

    @staticmethod
    def opens_with(record: Record) -> bool:
        """Whether only this client's transcripts start so. Those that none claims are the default's."""
        return False

    @abstractmethod
    def origin(self, records: Iterable[Record]) -> Origin | None:
        """From the first records. None if they are not a chat's own: a subagent's, or some other file."""

    @property
    @abstractmethod
    def settled(self) -> bool:
        """Whether a later reading, by a new reader, can start after the last record."""

    @abstractmethod
    def events(self, record: Record) -> Iterator[Event]: ...
