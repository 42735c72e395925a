"""A stored session: its Markdown, and its ledger, the record that keeps a turn from being stored twice."""

import json
import re
import time
from collections.abc import Sequence
from typing import NotRequired, TypedDict

from gitmem.base.text import checksum
from gitmem.stores.sessions.markdown import NOTE, SUMMARY, SessionText, heading_of
from gitmem.stores.sessions.turns import Turn, is_turn, number_of

ARCHIVED = "archive/"
TITLE = "title"
EVENTS = "last_turn_events"
CONTINUES_AFTER = "continues_after"
DELETION = "deletion"  # among the revisions: when the session was deleted or restored
# In progress.md a session waits for its entry, had nothing to tell, has a stub, or has its entry.
OWED, SKIPPED, STUBBED, WRITTEN = "owed", "skipped", "stubbed", "written"
PROGRESS_STATES = ("", SKIPPED, OWED, STUBBED, WRITTEN)  # from the least done to the most
_OPEN, _CLOSE = "<!-- gitmem ", " -->"


class Prints(TypedDict):
    """A file's changed lines in order, as stores/links/fingerprints.py encodes them."""

    version: int
    added: str
    removed: str


class FileLines(TypedDict):
    first: float  # the times of the turn's first and last edit to the file
    last: float
    added: list[str]
    removed: list[str]
    prints: NotRequired[Prints]


class TurnEntry(TypedDict):
    number: int  # 0 for a turn that came in a file, not from the transcript
    seen: str  # checksums of the events that its bullet already counts
    files: dict[str, FileLines]  # by checksum of the path, so that a name removed by hand is gone
    commits: list[str]
    said: NotRequired[list[str]]  # marks of the user's sentences that are yet to be learned from
    rules: NotRequired[list[str]]  # those of them that are standing rules by their form
    unlearned: NotRequired[bool]  # learning was off, so its commands teach no pitfall
    corrections: NotRequired[list[str]]  # marks of corrections, which stay in case another chat repeats one


class Ledger(TypedDict):
    checksum: str  # of the text, as it was stored
    agent: str
    author: str
    imported: bool
    home: str  # the worktree that holds the editable copy
    name: str  # the copy's path below session/
    after: int  # the copy holds only the turns after this one
    deleted: str  # the text of a deleted copy, kept for `restore`
    adopted_through: str  # the last turn that came in a file, until the transcript has been read past it
    progress: str  # OWED, SKIPPED, STUBBED or WRITTEN; empty until the chat has ended
    last_number: int
    turns: dict[str, TurnEntry]
    cursors: dict[str, Sequence[object]]  # for each transcript; only its reader understands it
    erased: NotRequired[list[str]]  # names of the forgotten turns, which an old copy must not bring back
    revised: NotRequired[dict[str, list[float]]]  # by name, when the user changed each turn or section
    reclaimed_until: NotRequired[float]  # the time of the last turn that came back from a remote
    owner: NotRequired[str]  # only as published: a hash of the author's email address
    old_turns: NotRequired[int]  # how many lack the evidence that backfill.py adds; all, if it is missing
    headless: NotRequired[bool]  # a program started the chat, as with `claude -p`
    titled_by: NotRequired[str]  # who may still set the title: see `take_title`
    subagents: dict[str, str]  # transcript -> the turn that it works for


class Session:
    def __init__(self, key: str, ledger: Ledger, text: SessionText) -> None:
        self.key, self.ledger, self.text = key, ledger, text

    @classmethod
    def new(cls, key: str, agent: str, author: str, home: str, imported: bool) -> "Session":
        ledger = Ledger(
            checksum="", agent=agent, author=author, imported=imported, home=home, name="", after=0,
            deleted="", adopted_through="", progress="", last_number=0, turns={}, cursors={}, subagents={},
        )  # fmt: skip
        return cls(key, ledger, SessionText({"session_id": key}))

    @classmethod
    def decode(cls, key: str, stored: str) -> "Session":
        """Parse a stored session. Raise ValueError if the file is not whole."""
        first, _, text = stored.partition("\n")
        ledger: Ledger = json.loads(first.removeprefix(_OPEN).removesuffix(_CLOSE))
        if not isinstance(ledger, dict) or ledger.get("checksum") != checksum(text):
            raise ValueError("its text does not match its checksum")
        return cls(key, ledger, SessionText.parse(text))

    def encode(self) -> str:
        text = self.text.render()
        ledger = json.dumps(self.ledger | {"checksum": checksum(text)}, separators=(",", ":"))
        return f"{_OPEN}{ledger}{_CLOSE}\n{text}"

    def public(self) -> "Session":
        ledger = self.ledger.copy()
        if ledger["deleted"]:
            ledger["deleted"] = SessionText.parse(ledger["deleted"]).public().render()
        return Session(self.key, ledger, self.text.public())

    def last_number_in(self, copy: SessionText) -> int | None:
        """Return the number of the newest turn that gitmem wrote into a copy, or None if it wrote none."""
        prefix = copy.fields.get("last_turn", "") + "/"
        numbers = [entry["number"] for key, entry in self.ledger["turns"].items() if key.startswith(prefix)]
        return max(numbers, default=0) or None

    def take_title(self, title: str, is_users: bool) -> None:
        """Take the title that the client has for the chat. One that its user chose beats its model's."""
        titled_by = self.ledger.get("titled_by")
        if titled_by != "nobody" and (is_users or titled_by != "user"):
            self.text.fields[TITLE], self.ledger["titled_by"] = title, "user" if is_users else "model"

    def drop_title(self) -> None:
        """Do without the client's title from here on, because it may repeat text that is withheld."""
        self.text.fields.pop(TITLE, None)
        self.ledger["titled_by"] = "nobody"

    def copy_text(self) -> str:
        after = self.ledger["after"]
        if not after:
            return self.text.render()
        blocks = (block for block in self.text.blocks if not is_turn(block) or number_of(block) > after)
        return SessionText(self.text.fields | {CONTINUES_AFTER: str(after)}, "".join(blocks)).render()

    def take_edit(self, copy: SessionText) -> bool:
        """Take an edited copy's text, keeping the turns it never held. Return whether it is outdated."""
        after, through = start_of(copy), self.last_number_in(copy)
        earlier = [turn for turn in self.text.turns if after and number_of(turn) <= after]
        later = [turn for turn in self.text.turns if through and number_of(turn) > through]
        counters = ("turns", "last_turn", EVENTS)
        own = {key: self.text.fields[key] for key in counters if later and key in self.text.fields}
        fields = (copy.fields or self.text.fields) | own | {"session_id": self.key}
        fields.pop(CONTINUES_AFTER, None)
        before, self.text = self.text, SessionText(fields, "".join(copy.blocks))
        self.text.add_turns(earlier, first=True)
        self.text.add_turns(later)
        if fields.get(TITLE) != before.fields.get(TITLE):
            self.ledger["titled_by"] = "nobody"  # it was set by hand
        elif not {*map(str.strip, before.turns)} <= {*map(str.strip, self.text.turns)}:
            self.drop_title()
        self.note_revisions(before.blocks)
        if through is None:
            self._adopt_turns(fields.get("last_turn", ""))
        elif (events := copy.fields.get(EVENTS, "")).isdecimal():
            self._reread_rest_of_turn(through, int(events[:9]))
        return self._drop_erased(self.text) or bool(later)

    def note_revisions(self, before: list[str]) -> None:
        """Record which blocks the user has changed, so that no merge puts an older text in their place."""
        changed = set(map(str.strip, before)) ^ set(map(str.strip, self.text.blocks))
        self._note_revised(*(name_of(block) for block in changed if block))

    def _note_revised(self, *names: str) -> None:
        if names:
            revised = self.ledger.get("revised", {})
            self.ledger["revised"] = revised | {name: [*revised.get(name, ()), time.time()] for name in names}

    def erase(self, block: str) -> None:
        """Remove a turn or section, also from the deleted text. With a turn, the model's text goes too."""
        if is_turn(block):
            self.ledger["erased"] = [*self.ledger.get("erased", ()), name_of(block)]
            self.drop_title()
        self._note_revised(name_of(block))
        deleted = SessionText.parse(self.ledger["deleted"])
        for text in (self.text, deleted):
            text.blocks = [other for other in text.blocks if other.strip() != block.strip()] or ["\n"]
            if is_turn(block) or heading_of(block) == SUMMARY.lower():
                _drop_model_text(text)
                if is_turn(block):
                    text.fields.pop(TITLE, None)
        if self.ledger["deleted"]:
            self.ledger["deleted"] = deleted.render()

    def _drop_erased(self, text: SessionText) -> bool:
        erased = self.ledger.get("erased", ())
        kept = [
            block for block in text.blocks if not (erased and is_turn(block) and name_of(block) in erased)
        ]
        if len(kept) == len(text.blocks):
            return False
        text.blocks = kept
        self.drop_title()
        _drop_model_text(text)
        return True

    def _reread_rest_of_turn(self, number: int, known: int) -> None:
        """Make the next capture read the end of a turn again, because the copy was opened mid-turn."""
        for entry in self.ledger["turns"].values():
            if entry["number"] == number and len(seen := entry["seen"].split()) > known:
                entry["seen"], self.ledger["cursors"] = " ".join(seen[:known]), {}

    def _adopt_turns(self, last_turn: str) -> None:
        turns, ledger = self.text.turns, self.ledger
        ledger["last_number"] = max(ledger["last_number"], len(turns), *map(number_of, turns))
        ledger["adopted_through"], ledger["cursors"] = last_turn or "?", {}
        if last_turn:
            ledger["turns"][f"{last_turn}/"] = new_entry(ledger["last_number"])

    def delete(self) -> None:
        """Set the text aside. The chat may go on, in a copy that holds only what comes next."""
        self.undelete()
        self.ledger["deleted"], self.ledger["after"] = self.text.render(), self.ledger["last_number"]
        self.text = SessionText(dict(self.text.fields))
        self._note_revised(DELETION)
        self.drop_title()

    def undelete(self) -> None:
        if self.ledger["deleted"]:
            restored = SessionText.parse(self.ledger["deleted"])
            restored.add_turns(self.text.turns)
            title = {name: value for name, value in restored.fields.items() if name == TITLE}
            restored.fields = self.text.fields | title
            self.text, self.ledger["deleted"], self.ledger["after"] = restored, "", 0
            self._note_revised(DELETION)

    @property
    def has_turns(self) -> bool:
        """Whether any turn has a request or a tool. Memory Bank also logged turns with neither."""
        return any(turn.request or turn.tools for turn in map(Turn.parse, self.text.turns))

    @property
    def has_content(self) -> bool:
        return self.has_turns or bool(self.text.summary)

    @property
    def is_archived(self) -> bool:
        return self.ledger["name"].startswith(ARCHIVED)

    @property
    def owes_bank(self) -> bool:
        return self.ledger["progress"] == OWED or any(block.startswith(NOTE) for block in self.text.blocks)


def name_of(block: str) -> str:
    """Return a turn's number. Memory Bank's turns and sections get a checksum of their first line."""
    return str((is_turn(block) and number_of(block)) or checksum(block.partition("\n")[0]))


def _drop_model_text(text: SessionText) -> None:
    """Remove the summary and the draft notes, which may repeat any turn."""
    headings = (SUMMARY.lower(), NOTE.lower())
    text.blocks = [block for block in text.blocks if not heading_of(block).startswith(headings)] or ["\n"]
    text.fields["summarized"] = "false"
    text.fields.pop("summary_schema", None)


def start_of(copy: SessionText) -> int:
    after = copy.fields.get(CONTINUES_AFTER, "")
    return int(after) if re.fullmatch(r"[0-9]{1,9}", after) else 0


def new_entry(number: int) -> TurnEntry:
    return TurnEntry(number=number, seen="", files={}, commits=[])
