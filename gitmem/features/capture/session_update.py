"""Bringing a session up to date with its transcript."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from gitmem.adapters.clients.events import (
    UNSTORED,
    Event,
    Remark,
    Reply,
    Request,
    Rewind,
    Subagent,
    TurnEvents,
    private_texts,
)
from gitmem.adapters.clients.interface import TranscriptReader, without_briefs
from gitmem.adapters.git.command import Git
from gitmem.adapters.git.discovery import worktrees
from gitmem.base import files, log
from gitmem.base.paths import abbreviate_home
from gitmem.base.private import PRIVATE
from gitmem.base.settings import REDACT_SECRETS
from gitmem.base.text import clip, one_line, utc_time
from gitmem.base.workspace import Workspace
from gitmem.features.capture.baselines import take_baseline
from gitmem.features.capture.cleaning import Cleaner, RepositoryPaths
from gitmem.features.capture.rewinds import rewound_turns
from gitmem.features.capture.turn_builder import FORGOTTEN, TurnBuilder, open_turn
from gitmem.stores.curated.statements import lasting_sentences, mark_of
from gitmem.stores.links.work import record_change
from gitmem.stores.sessions.claims import Claims
from gitmem.stores.sessions.session import EVENTS, Session, TurnEntry, new_entry
from gitmem.stores.sessions.turns import REWOUND, Turn

if TYPE_CHECKING:  # a turn without commands is recorded sooner without it
    from gitmem.features.capture.shell_work import ShellWork

_MATCHED_CHARS = 60
_TITLE_CHARS = 200
_WITHHELD = (PRIVATE, FORGOTTEN, "[REDACTED", "<private>")
_NO_TURN = ""  # owns the subagents whose work is not recorded
_MOST_PASTES = 20  # a message with more teaches nothing
_GAP = "\n```\n```\n"  # stands for text that was not typed. An empty code block keeps its neighbours apart


class LastWord(NamedTuple):
    """The final reply as the Stop hook tells it; the transcript often gets it only afterwards."""

    prompt_id: str
    text: str
    stamp: str = ""  # of the transcript, if the client was let go before it was read

    def may_end(self, turn: TurnEvents, transcript: Path) -> bool:
        """Return False if the transcript may have moved on to a turn that the hook was not speaking of."""
        if turn.prompt_id and self.prompt_id:
            return self.prompt_id == turn.prompt_id
        return self.stamp in ("", files.stamp(transcript))


class Captured(NamedTuple):
    turns: int
    broken_lines: int
    has_statements: bool = False  # the user said something that is yet to be learned from
    has_rewound: bool = False  # a stored turn was taken back, and so must be what it taught
    has_rules: bool = False  # some of those statements need no model


class Capture:
    """One reading of one transcript. The caller holds the session's lock, and saves it afterwards."""

    def __init__(self, workspace: Workspace, session: Session, reader: TranscriptReader, live: bool) -> None:
        self.workspace, self.session, self.reader, self.live = workspace, session, reader, live
        self.transcript, self.ledger = reader.transcript, session.ledger
        self.claims = Claims(workspace)
        self._is_off_record = False  # some of the chat is
        self.clean = Cleaner(workspace.settings[REDACT_SECRETS])
        self.places = RepositoryPaths(dict.fromkeys([*worktrees(workspace).values(), workspace.worktree]))
        self._shell: ShellWork | None = None
        self._built: list[tuple[TurnBuilder, float]] = []
        self._broken_lines = 0
        self._saw_rewind = False

    def run(self, last_word: LastWord | None = None) -> Captured:
        if self.claims.is_forgotten(self.session.key):
            return Captured(0, 0)
        before = self.ledger["last_number"]
        if self.ledger["adopted_through"]:
            self._pass_adopted_turns()
        turns = map(self._without_known_subagents, self._read(self.reader))
        read = next(turns)
        for following in turns:
            self._take(read)
            read = following
        if last_word and last_word.text and last_word.may_end(read, self.transcript):
            read.events.append(Reply(last_word.text, final=True))
        self._take(read)
        # Background agents go on after the turn that started them has stopped.
        for transcript, turn in list(self.ledger["subagents"].items()):
            self._take(TurnEvents(turn, "", None, [Subagent(transcript)]))
        self._record_line_hashes()
        self._take_title()
        rewound = self._saw_rewind and self._mark_rewound_turns()
        entries = self.ledger["turns"].values()
        stated, ruled = (any(marks in entry for entry in entries) for marks in ("said", "rules"))
        return Captured(self.ledger["last_number"] - before, self._broken_lines, stated, rewound, ruled)

    def _take_title(self) -> None:
        """The client's model has read the whole chat, so its title stays only while nothing is withheld."""
        if self.ledger.get("titled_by") == "nobody":
            return
        if self._is_off_record:
            self.session.drop_title()
        elif title := clip(self.clean(self.reader.title), _TITLE_CHARS):
            self.session.take_title(title, self.reader.title_is_users)
        is_models = self.ledger.get("titled_by") == "model"
        if is_models and any(mark in block for block in self.session.text.blocks for mark in _WITHHELD):
            self.session.drop_title()

    def _reader_for(self, transcript: Path, cursor: Sequence[Any] = ()) -> TranscriptReader:
        return type(self.reader)(transcript, cursor, self.reader.session)

    def _read(self, reader: TranscriptReader) -> Iterator[TurnEvents]:
        for earlier in reader.private_messages():
            self.clean(earlier)  # so that it knows them when the agent repeats them
        yield from reader.turns()
        self.ledger["cursors"][str(reader.transcript)] = reader.cursor
        self._broken_lines += reader.broken_lines

    def _without_known_subagents(self, read: TurnEvents) -> TurnEvents:
        """Leave a re-read turn's subagents until last, since a later turn may have taken them over."""
        known = self.ledger["subagents"]
        for place, event in enumerate(read.events):
            if isinstance(event, Subagent) and known.get(event.transcript) == read.turn:
                read.events[place] = Remark("", UNSTORED, "")  # which keeps the other events in their places
        return read

    def _pass_adopted_turns(self) -> None:
        """Claim the turns that came in a session file, so that the transcript does not add them again."""
        requests = [read.request for read in self._reader_for(self.transcript).turns() if read.request]
        ids = [request.id for request in requests]
        if self.ledger["adopted_through"] in ids:
            covered = requests[: ids.index(self.ledger["adopted_through"]) + 1]
        elif (until := self.ledger.get("reclaimed_until")) and all(request.when for request in requests):
            covered = [request for request in requests if int(request.when or 0) <= until]
        else:
            starts = (Turn.parse(turn).whole_request[:_MATCHED_CHARS] for turn in self.session.text.turns)
            known = tuple(filter(None, (start.removesuffix("…") for start in starts)))
            covered = [request for request in requests if self._starts_with(request, known)]
        for request in covered:
            self.claims.claim(request.key, self.session.key)
            self.ledger["turns"].setdefault(request.key, new_entry(0))
        self.ledger["adopted_through"] = ""

    def _starts_with(self, request: Request, starts: tuple[str, ...]) -> bool:
        return any(self.clean(text).startswith(starts) for text in (request.text, request.keyed_text))

    def _with_subagents(self, turn: str, events: list[Event], above: tuple[str, ...] = ()) -> Iterator[Event]:
        for event in events:
            if not isinstance(event, Subagent):
                yield event
            elif event.transcript not in above:
                self.ledger["subagents"][event.transcript] = turn
                path = Path(event.transcript)
                reader = self._reader_for(path, self.ledger["cursors"].get(str(path), ()))
                if path.is_dir():
                    members = sorted(each for each in path.iterdir() if each.name.endswith(reader.SUFFIXES))
                    yield from self._with_subagents(turn, [Subagent(str(each)) for each in members], above)
                elif path.is_file() and reader.unread_bytes():
                    for read in self._read(reader):
                        yield from self._with_subagents(turn, read.events, (*above, event.transcript))

    def _take(self, read: TurnEvents) -> None:
        request, text = read.request, self.session.text
        self._saw_rewind |= any(isinstance(event, Rewind) for event in read.events)
        if request and not self.places.start_folder:
            self.places.start_folder = request.folder
        if read.turn not in self.ledger["turns"]:
            if not (request and self._may_record(request, read)):
                self._pass_over([request, *read.events])
                return
            self._begin(request)
        entry = self.ledger["turns"][read.turn]
        if not entry["number"]:
            self._pass_over([request, *read.events])
            return
        # A recorded turn can go on by itself in a chat that was resumed off the record.
        has_tombstone = cache(self.claims.has_tombstone)
        off_record = read.events_under(has_tombstone)
        self._is_off_record |= bool(off_record)
        self._pass_over([*off_record])
        on_record = read.events_under(lambda prompt_id: not has_tombstone(prompt_id))
        events = list(self._with_subagents(read.turn, on_record))
        place = text.place_of(entry["number"]) if events else None
        # A turn that was removed or made private by hand stays so.
        if place is None or text.blocks[place].lower().startswith("<private>"):
            self._pass_over([request, *events])
            return
        seen = entry["seen"]
        builder = TurnBuilder(Turn.parse(text.blocks[place]), entry, self.clean, self.places)
        builder.add_events(events)
        for remark in builder.remarks:
            self._mark_statements(entry, remark)
        if builder.shell_results:
            self._add_shell_work(builder)
        if entry["seen"] != seen:
            text.replace_turn(place, builder.turn.render())
            text.fields["summarized"] = "false"
            if entry["number"] == self.ledger["last_number"]:
                text.fields[EVENTS] = str(len(entry["seen"].split()))
            self._built.append((builder, self._time_of(request)))

    def _add_shell_work(self, builder: TurnBuilder) -> None:
        from gitmem.features.capture.shell_work import ShellWork

        self._shell = self._shell or ShellWork(self.workspace, self.places, self.session.key, self.live)
        try:
            self._shell.add_to(builder)
        except Exception as error:  # the turn must be stored all the same
            log.report(self.workspace, "finding a turn's shell edits", error)

    def _pass_over(self, events: list[Event | None]) -> None:
        """Keep what is not recorded out of other turns, which may repeat its words or share its subagents."""
        for text in private_texts(events):
            self.clean(text)
        list(self._with_subagents(_NO_TURN, [event for event in events if isinstance(event, Subagent)]))

    def _mark_rewound_turns(self) -> bool:
        """Mark the stored turns that the user took back, and return whether any mark is new."""
        before = self.session.text.render()
        for key in rewound_turns(self._reader_for(self.transcript).turns()):
            self._take(TurnEvents(key, "", None, [Remark("rewound", *REWOUND)]))
        return self.session.text.render() != before

    def _may_record(self, request: Request, read: TurnEvents) -> bool:
        if request.needs_answer and all(isinstance(event, Rewind) for event in read.events):
            return False
        if any(map(self.claims.is_claimed, request.keys[1:])):
            return False
        is_off_record = self.claims.has_tombstone(request.prompt_id, request.key)
        self._is_off_record |= is_off_record
        return not is_off_record and self.claims.claim(request.key, self.session.key)

    def _time_of(self, request: Request | None) -> float:
        return (request and request.when) or os.path.getmtime(self.transcript)

    def _begin(self, request: Request) -> None:
        number = self.ledger["last_number"] = self.ledger["last_number"] + 1
        when = self._time_of(request)
        branch = self.clean(request.branch) or (Git(self.workspace.worktree).branch() if self.live else "-")
        entry = self.ledger["turns"][request.key] = new_entry(number)
        self.ledger.setdefault("old_turns", number - 1)
        if not self.workspace.settings.learns:
            entry["unlearned"] = True
        if number == 1 and request.headless:
            self.ledger["headless"] = True
        self._mark_statements(entry, request)
        self.session.text.add_turns([open_turn(request, number, when, branch, self.clean).render()])
        fields = self.session.text.fields
        fields.setdefault("transcript", one_line(abbreviate_home(self.transcript)))
        fields.setdefault("started", utc_time(when)[:16] + "Z")
        fields.setdefault("branch", branch)
        fields.update(turns=str(number), last_turn=one_line(request.id), summarized="false")
        fields[EVENTS] = "0"

    def _mark_statements(self, entry: TurnEntry, message: Request | Remark) -> None:
        """Mark what may be worth learning. Only the prompt as it was typed shows which words were pasted."""
        if not (self.live and self.workspace.settings.learns):
            return
        typed = message.text
        for paste in message.pasted[:_MOST_PASTES]:
            typed = typed.replace(paste, _GAP)
        typed = without_briefs(typed, _GAP)
        if len(message.pasted) > _MOST_PASTES or not (found := lasting_sentences(typed)):
            return
        from gitmem.stores.curated.rules import held_orders, standing_rules

        marks = {each: mark_of(self.clean(each)) for each in found}
        entry["said"] = [*entry.get("said", ()), *marks.values()]
        if rules := [marks[each] for each in standing_rules(typed)]:
            entry["rules"] = [*entry.get("rules", ()), *rules]
        if corrections := [marks[each] for each in held_orders(typed)]:
            entry["corrections"] = [*entry.get("corrections", ()), *corrections]

    def _record_line_hashes(self) -> None:
        changes = [
            (builder.entry, change, when or started)
            for builder, started in self._built
            for change, when in builder.changes
            if change.added or change.removed
        ]
        # No commit will ever hold an ignored file's lines.
        paths = {change.path for _, change, _ in changes}
        trackable = Git(self.workspace.worktree).not_ignored(paths) if paths else ()
        for entry, change, when in changes:
            if change.path in trackable:
                record_change(entry, self.clean.public_part(change), when)
        if self._shell:
            self._shell.finish(trackable)
        elif self.live and trackable:
            with suppress(OSError):  # the turn must be stored all the same
                take_baseline(self.workspace.worktree, None, trackable, self.session.key, set())
