"""Bringing a session up to date with its transcript."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gitmem.adapters.clients.events import Event, Reply, Request, Subagent
from gitmem.adapters.clients.reading import Cursor, Reading, TurnEvents
from gitmem.adapters.git.command import Git
from gitmem.adapters.git.discovery import worktrees
from gitmem.base.paths import abbreviate_home
from gitmem.base.settings import REDACT_SECRETS
from gitmem.base.text import one_line, utc_time
from gitmem.base.workspace import Workspace
from gitmem.features.capture.cleaning import Cleaner, RepositoryPaths
from gitmem.features.capture.shell_edits import ShellEdits
from gitmem.features.capture.turn_builder import TurnBuilder, open_turn
from gitmem.stores.curated.statements import lasting_sentences, mark_of
from gitmem.stores.links.work import record_change
from gitmem.stores.sessions.claims import Claims
from gitmem.stores.sessions.session import EVENTS, Session, TurnEntry, new_entry
from gitmem.stores.sessions.turns import Turn

_MATCHED_CHARS = 60


class LastWord(NamedTuple):
    """The final reply as the Stop hook tells it; the transcript often gets it only afterwards."""

    prompt_id: str
    text: str


class Captured(NamedTuple):
    turns: int
    broken_lines: int
    has_statements: bool = False  # that are yet to be learned from


class Capture:
    """One reading of one transcript. The caller holds the session's lock, and saves it afterwards."""

    def __init__(self, workspace: Workspace, session: Session, transcript: Path, live: bool) -> None:
        self.workspace, self.session, self.transcript, self.live = workspace, session, transcript, live
        self.ledger = session.ledger
        self.claims = Claims(workspace)
        self.clean = Cleaner(workspace.settings[REDACT_SECRETS])
        self.places = RepositoryPaths(worktrees(workspace).values())
        self._shell_edits: dict[str, ShellEdits] = {}
        self._folded: list[tuple[TurnBuilder, float]] = []
        self._broken_lines = 0

    def run(self, last_word: LastWord | None = None) -> Captured:
        if self.claims.is_forgotten(self.session.key):
            return Captured(0, 0)
        before = self.ledger["last_number"]
        if self.ledger["adopted_through"]:
            self._pass_adopted_turns()
        turns = self._read(self.transcript)
        stretch = next(turns)
        for following in turns:
            self._take(stretch)
            stretch = following
        # The transcript may have moved on to a turn that the hook was not speaking of.
        if (
            last_word
            and last_word.text
            and (stretch.prompt_id == last_word.prompt_id or "" in (stretch.prompt_id, last_word.prompt_id))
        ):
            stretch.events.append(Reply(last_word.text, final=True))
        self._take(stretch)
        # Background agents go on after the turn that started them has stopped.
        for transcript, turn in list(self.ledger["subagents"].items()):
            self._take(TurnEvents(turn, "", None, [Subagent(transcript)]))
        self._record_line_hashes()
        stated = any("said" in entry for entry in self.ledger["turns"].values())
        return Captured(self.ledger["last_number"] - before, self._broken_lines, stated)

    def _read(self, transcript: Path) -> Iterator[TurnEvents]:
        reading = Reading(transcript, Cursor(*self.ledger["cursors"].get(str(transcript), ())))
        for earlier in reading.private_messages():
            self.clean(earlier)  # so that it knows them when the agent repeats them
        yield from reading.turns()
        self.ledger["cursors"][str(transcript)] = reading.cursor
        self._broken_lines += reading.broken_lines

    def _pass_adopted_turns(self) -> None:
        """Turns that came in a session file are not recorded again from the transcript."""
        requests = [s.request for s in Reading(self.transcript, Cursor()).turns() if s.request]
        ids = [request.id for request in requests]
        if self.ledger["adopted_through"] in ids:
            covered = requests[: ids.index(self.ledger["adopted_through"]) + 1]
        else:
            starts = (Turn.parse(turn).request[:_MATCHED_CHARS] for turn in self.session.text.turns)
            known = tuple(filter(None, (start.removesuffix("…") for start in starts)))
            covered = [request for request in requests if self.clean(request.text).startswith(known)]
        for request in covered:
            self.claims.claim(request.key, self.session.key)
            self.ledger["turns"].setdefault(request.key, new_entry(0))
        self.ledger["adopted_through"] = ""

    def _with_subagents(self, turn: str, events: list[Event], above: tuple[str, ...] = ()) -> Iterator[Event]:
        for event in events:
            if not isinstance(event, Subagent):
                yield event
            elif event.transcript not in above:
                self.ledger["subagents"][event.transcript] = turn
                path = Path(event.transcript)
                if path.is_file() and path.stat().st_size != self.ledger["cursors"].get(str(path), [0])[0]:
                    for stretch in self._read(path):
                        yield from self._with_subagents(turn, stretch.events, (*above, event.transcript))

    def _take(self, stretch: TurnEvents) -> None:
        request, text = stretch.request, self.session.text
        if request and not self.places.start_folder:
            self.places.start_folder = request.folder
        if stretch.turn not in self.ledger["turns"]:
            if not (request and self._may_record(request, stretch)):
                return
            self._begin(request)
        entry = self.ledger["turns"][stretch.turn]
        events = list(self._with_subagents(stretch.turn, stretch.events)) if entry["number"] else []
        place = text.place_of(entry["number"]) if events else None
        # A turn that was removed or made private by hand stays so.
        if place is None or text.blocks[place].lower().startswith("<private>"):
            return
        seen = entry["seen"]
        folder = TurnBuilder(Turn.parse(text.blocks[place]), entry, self.clean, self.places)
        folder.fold(events)
        for remark in folder.remarks:
            self._mark_statements(entry, remark)
        if self.live:
            self._add_shell_edits(folder)
        if entry["seen"] != seen:
            text.replace_turn(place, folder.turn.render())
            text.fields["summarized"] = "false"
            if entry["number"] == self.ledger["last_number"]:
                text.fields[EVENTS] = str(len(entry["seen"].split()))
            self._folded.append((folder, self._time_of(request)))

    def _may_record(self, request: Request, stretch: TurnEvents) -> bool:
        if (request.needs_answer and not stretch.events) or self.claims.has_tombstone(
            request.prompt_id, request.key
        ):
            return False
        return self.claims.claim(request.key, self.session.key)

    def _time_of(self, request: Request | None) -> float:
        return (request and request.when) or os.path.getmtime(self.transcript)

    def _begin(self, request: Request) -> None:
        number = self.ledger["last_number"] = self.ledger["last_number"] + 1
        when = self._time_of(request)
        branch = self.clean(request.branch) or (Git(self.workspace.worktree).branch() if self.live else "-")
        self.ledger["turns"][request.key] = new_entry(number)
        self._mark_statements(self.ledger["turns"][request.key], request.text)
        self.session.text.add_turns([open_turn(request, number, when, branch, self.clean).render()])
        fields = self.session.text.fields
        fields.setdefault("transcript", one_line(abbreviate_home(self.transcript)))
        fields.setdefault("started", utc_time(when)[:16] + "Z")
        fields.setdefault("branch", branch)
        fields.update(turns=str(number), last_turn=one_line(request.id), summarized="false")
        fields[EVENTS] = "0"

    def _mark_statements(self, entry: TurnEntry, prompt: str) -> None:
        """Now, because only the prompt as it was typed shows which words were pasted."""
        if self.live and self.workspace.settings.learns and (found := lasting_sentences(prompt)):
            entry["said"] = [*entry.get("said", ()), *(mark_of(self.clean(each)) for each in found)]

    def _add_shell_edits(self, folder: TurnBuilder) -> None:
        runs: dict[str, list[tuple[float, float]]] = {}
        for result in folder.shell_results:
            found = self.places.worktree_of(result.call.folder) if result.call.folder else None
            worktree = found[0] if found else self.workspace.worktree
            if result.call.when and result.when:
                self._shell_edits.setdefault(worktree.name, ShellEdits(worktree))
                runs.setdefault(worktree.name, []).append((result.call.when, result.when))
        edits = [change for change, _ in folder.changes]
        for name, windows in runs.items():
            for change in self._shell_edits[name].during(windows, edits):
                folder.add_shell_edit(change, windows[-1][1])

    def _record_line_hashes(self) -> None:
        changes = [
            (folder.entry, change, when or started)
            for folder, started in self._folded
            for change, when in folder.changes
            if change.added or change.removed
        ]
        # No commit will ever hold an ignored file's lines.
        paths = {change.path for _, change, _ in changes}
        trackable = Git(self.workspace.worktree).not_ignored(paths) if paths else ()
        for entry, change, when in changes:
            if change.path in trackable:
                record_change(entry, change, when)
