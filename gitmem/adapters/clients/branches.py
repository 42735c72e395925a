"""Finding rewinds in a transcript whose records form a tree: the next prompt just names an earlier parent."""

import mmap

from gitmem.adapters.clients.events import Rewind
from gitmem.adapters.clients.jsonl import JsonlReader, Record

_START = "start of "


class Branches:
    """The tree of one pass's records, as turns. Of two turns that follow the same one, the later stands."""

    def __init__(self, reader: JsonlReader, id_key: str = "uuid", parent_key: str = "parentUuid") -> None:
        self.transcript, self.offset = reader.transcript, reader.position.offset
        self.id_key, self.parent_key = id_key, parent_key
        self.latest = self.open_request = reader.position.turn.rpartition("/")[0]
        # For each record, its turn's request, or else the earliest ancestor that this pass knows of.
        self.turn_of: dict[str, str] = {}
        self.standing: dict[str, str] = {}  # what a turn follows -> its request, oldest first

    def add(self, record: Record) -> None:
        if (name := record.get(self.id_key)) and not record.get("isSidechain"):
            self.turn_of.setdefault(str(name), self._followed_by(record) or self.latest or str(name))

    def _followed_by(self, record: Record) -> str:
        parent = str(record.get(self.parent_key) or "")
        return self.turn_of.get(parent, parent)

    def begin_turn(self, request: str, record: Record) -> Rewind | None:
        """Note a prompt, before `add` gets its record. Return the rewind that came before it, if any."""
        if request in self.turn_of:
            return None  # the client has written it again
        followed = self._followed_by(record)
        # A missing parent alone proves nothing, because a resumed chat can lose its chain.
        if not followed and (record.get("turnPosition") or {}).get("turnIndex") == 1:
            followed = f"{_START}{record.get('sessionId')}"
        rewind = None
        if replaced := self.standing.get(followed):
            rewind = Rewind(to=replaced)
            while followed in self.standing:
                self.standing.popitem()
        elif followed and followed not in self.turn_of and self._may_skip_a_turn(followed):
            rewind = Rewind()
        self.turn_of[request] = self.latest = self.standing[followed or f"before {request}"] = request
        return rewind

    def _may_skip_a_turn(self, ancestor: str) -> bool:
        """Return whether a prompt whose ancestor lies before the cursor passes over the latest turn."""
        if not self.open_request or ancestor == self.latest:
            return False
        if self.latest != self.open_request or ancestor.startswith(_START):
            return True
        with self.transcript.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            for field in (f'"{self.id_key}":"{{}}"', f'"{self.id_key}": "{{}}"'):
                request, wanted = (field.format(n).encode(errors="replace") for n in (self.latest, ancestor))
                if (start := data.rfind(request, 0, self.offset)) >= 0:
                    return data.rfind(wanted, start, self.offset) < 0
        return False
