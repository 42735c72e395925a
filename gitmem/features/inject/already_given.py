"""Which entries a chat has been given since its last compaction. They stay in its context until then."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from gitmem.base import files
from gitmem.base.records import Chat
from gitmem.base.settings import Settings

KEPT_SECONDS = 60 * 86400
_COMPACTED = "compacted "  # starts the record of a compacted chat


class Compaction(NamedTuple):
    last_turn: int = 0  # the number of the last turn before it
    name: str = ""  # see HookCall.last_compaction


class AlreadyGiven:
    def __init__(
        self, folder: Path, chat: Chat, settings: Settings, text_in_context: Callable[[], str]
    ) -> None:
        self.chat, self._text_in_context = chat, text_in_context
        self.writes = settings.captures
        self.path = folder / chat.id
        self._added: list[str] = []
        self._replaces, self._heading = False, ""

    @cached_property
    def text(self) -> str:
        if self.writes:
            return files.read_or_empty(self.path)
        return self._text_in_context()  # with nothing written, the chat's own transcript is the only record

    def __contains__(self, entry_id: object) -> bool:
        return f"> {entry_id}" in self.text

    def has_turn(self, turn_id: str) -> bool:
        return f"> {turn_id}\n" in self.text

    @property
    def compaction(self) -> Compaction:
        """The chat's latest compaction. Its last turn is 0 if there was none."""
        if not (self.writes and self.text.startswith(_COMPACTED)):
            return Compaction()
        last_turn, _, name = self.text.partition("\n")[0].removeprefix(_COMPACTED).partition(" ")
        return Compaction(int(last_turn) if last_turn.isdecimal() else 0, name)

    def start_after(self, compaction: Compaction) -> None:
        """Forget what was given, since the chat has lost it."""
        self.text = self._heading = f"{_COMPACTED}{compaction.last_turn} {compaction.name}\n"
        self.replace([])

    def add(self, entry_ids: list[str]) -> None:
        self._added += entry_ids

    def replace(self, entry_ids: list[str]) -> None:
        self._added, self._replaces = entry_ids, True

    def save(self) -> None:
        """Record the added entries. Call this once the chat has received them."""
        if self._replaces:
            self.clear()
        if self.writes and (self._heading or self._added):
            files.append(self.path, self._heading + "".join(f"> {entry_id}\n" for entry_id in self._added))

    @property
    def is_known(self) -> bool:
        """Whether there is a record to go by. An unrecorded chat has none until it has a transcript."""
        return self.writes or bool(self.text)

    def written(self) -> list[str]:
        return self.text.replace(">", "").split() if self.writes else []

    def clear(self) -> None:
        if self.writes:
            self.path.unlink(missing_ok=True)


def drop_old(folder: Path) -> None:
    for name in files.names_in(folder):
        with suppress(FileNotFoundError):  # a hook may have just removed or renamed it
            if (folder / name).stat().st_mtime < time.time() - KEPT_SECONDS:
                (folder / name).unlink()
