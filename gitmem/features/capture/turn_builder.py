"""Adding a turn's events to its bullet. An event counts once, however often it is read."""

import re

from gitmem.adapters.clients.events import UNSTORED, Event, Remark, Reply, Request, ToolCall, ToolResult
from gitmem.base.records import PROSE_LABELS, FileChange
from gitmem.base.text import checksum, clip, local_time, one_line, utc_time
from gitmem.features.capture.cleaning import Cleaner, RepositoryPaths
from gitmem.features.capture.forget_requests import erases_memory, is_forget_command
from gitmem.stores.curated.statements import sentences
from gitmem.stores.index.actions.commits import COMMITS_WITH_MESSAGE
from gitmem.stores.index.actions.errors import KEY_LINE_END, key_line
from gitmem.stores.index.actions.failures import HIDDEN_FAILURE, hidden_error
from gitmem.stores.sessions.session import TurnEntry
from gitmem.stores.sessions.turns import RUNS_GITMEM, Turn, list_item

REQUEST_CHARS = 4000
REPLY_CHARS = 16000
PLAN_CHARS = 16000
NARRATION_CHARS = 2000  # for all of a turn's remarks between tool calls
SHORTEST_NARRATION = 240  # shorter ones announce a step; longer ones report a finding
COMMAND_CHARS = 200
COMMIT_CHARS = 800  # for a command that holds a commit's message, which says why the change was made
MAX_COMMANDS = 40
MAX_EDITED = 200

_PENDING = "no result"
_COMMIT_LINE = r"(?m)^\[[^\]\n]{1,200} ([0-9a-f]{7,64})\] "
# The answer to these is memory itself, which must not come back as new history.
_READS_MEMORY = r"[/$](?:gitmem:)?mb (?:recall|search|context|show|log|recent|why)\b"
_MAY_NAME_THE_FORGOTTEN = ("reply", "narration", "answer", "plan")
_ABOUT_FORGETTING = r"(?i)forget|memor|remove|delete|erase|drop|забудь"
FORGOTTEN = "[FORGOTTEN]"


def open_turn(request: Request, number: int, when: float, branch: str, clean: Cleaner) -> Turn:
    turn = Turn(local_time(when, "%H:%M"), "")
    turn.details.append(("turn", f"{number} · {utc_time(when)} · {branch}"))
    turn.set_request(clip(clean.prose(request.text), REQUEST_CHARS))
    return turn


def _words(reply: Reply) -> str:
    """Name a reply by its words, so that Stop's copy of the last reply and the transcript's are one event."""
    return "".join(reply.text.split())


def shown_command(call: ToolCall, clean: Cleaner, commit_chars: int = COMMIT_CHARS) -> str:
    """Return the start of a command's `ran` line, which its outcome follows."""
    command = call.command.replace(f"{call.folder}/", "") if len(call.folder) > 1 else call.command
    has_message = "commit" in command and re.search(COMMITS_WITH_MESSAGE, command)
    return f"`{clip(clean(command), commit_chars if has_message else COMMAND_CHARS)}` → "


def _failure(output: str) -> str:
    """Return a failed command's key line, if it has one, and the end of its other output."""
    key = key_line(output)
    said = " ".join(line for line in map(one_line, output.splitlines()) if line and line != key)
    tail = f"…{said[-COMMAND_CHARS:]}" if len(said) > COMMAND_CHARS else said
    return KEY_LINE_END.join(filter(None, (key, tail)))


class TurnBuilder:
    def __init__(self, turn: Turn, entry: TurnEntry, clean: Cleaner, places: RepositoryPaths) -> None:
        self.turn, self.entry, self.clean, self.places = turn, entry, clean, places
        self.seen = set(entry["seen"].split())
        self.changes: list[tuple[FileChange, float | None]] = []
        self.shell_results: list[ToolResult] = []
        self.remarks: list[Remark] = []  # what the user typed during the turn

    def _is_new(self, name: str) -> bool:
        mark = checksum(name)
        if mark in self.seen:
            return False
        self.seen.add(mark)
        self.entry["seen"] = f"{self.entry['seen']} {mark}".lstrip()
        return True

    def add_events(self, events: list[Event]) -> None:
        if self._sets_out_to_forget(events):
            self._keep_out_what_it_forgets()
        steps = [event for event in events if isinstance(event, Reply | ToolCall)]
        last_words = next((_words(step) for step in reversed(steps) if isinstance(step, Reply)), None)
        has_ended = bool(steps) and isinstance(steps[-1], Reply)
        for event, following in zip(events, [*events[1:], None], strict=False):
            if isinstance(event, Reply):
                is_last = _words(event) == last_words
                closes = (is_last and has_ended) or (event.final and not isinstance(following, ToolCall))
                self._reply(event, "reply" if closes else "narration", whole=closes or is_last)
            elif isinstance(event, Remark):
                self._remark(event)
            elif isinstance(event, ToolCall) and self._is_new(event.id):
                self._call(event)
            elif isinstance(event, ToolResult) and self._is_new(f"{event.call.id}/result"):
                self._result(event)

    def _remark(self, remark: Remark) -> None:
        label, text = remark.label, self.clean.prose(remark.text)  # cleaning also notes its private words
        if label == UNSTORED or (self._forgets and label in _MAY_NAME_THE_FORGOTTEN):
            return
        text = text if label in PROSE_LABELS else one_line(text)
        detail = (label, clip(text, PLAN_CHARS if label == "plan" else REQUEST_CHARS))
        # A client may write one typed message in two kinds of record.
        if self._is_new(remark.id) and not (label == "also" and detail in self.turn.details):
            self.turn.errors += remark.failed
            self.turn.details.append(detail)
            if label == "also":
                self.remarks.append(remark)

    def _sets_out_to_forget(self, events: list[Event]) -> bool:
        """Return whether the turn erases a memory, or tries to because the user asked."""
        calls = {event.id for event in events if isinstance(event, ToolCall) and erases_memory(event)}
        if calls and not re.search(_ABOUT_FORGETTING, self.turn.whole_request):
            calls -= {event.call.id for event in events if isinstance(event, ToolResult) and event.failed}
        return bool(calls) or is_forget_command(self.turn.request)

    def _keep_out_what_it_forgets(self) -> None:
        """Blank the words of a turn that erases a fact, which would bring it back into every later chat."""
        if not self._is_new(FORGOTTEN):
            return
        turn, said = self.turn, sentences(self.turn.whole_request)
        asking = [sentence for sentence in said if re.search(_ABOUT_FORGETTING, sentence)] or said
        kept = " ".join(FORGOTTEN if sentence in asking else sentence for sentence in said)
        turn.details = [(label, text) for label, text in turn.details if label not in _MAY_NAME_THE_FORGOTTEN]
        turn.set_request(FORGOTTEN if is_forget_command(turn.request) else kept)

    @property
    def _forgets(self) -> bool:
        return checksum(FORGOTTEN) in self.seen

    def _reply(self, reply: Reply, label: str, whole: bool) -> None:
        is_new = self._is_new(_words(reply))
        if not is_new or self._forgets or re.match(_READS_MEMORY, self.turn.request):
            return
        room = REPLY_CHARS if whole else NARRATION_CHARS - sum(map(len, self.turn.texts("narration")))
        is_worth_keeping = whole or min(len(reply.text), room) >= SHORTEST_NARRATION
        if is_worth_keeping and (text := self.clean.prose(reply.text)):
            self.turn.details.append((label, clip(text, room)))

    def _command(self, call: ToolCall) -> str:
        if self._forgets and re.search(RUNS_GITMEM, call.command):
            call = call._replace(command=f"git mem {FORGOTTEN}")
        return shown_command(call, self.clean)

    def _call(self, call: ToolCall) -> None:
        self.turn.tools.add(list_item(clip(self.clean(call.tool), COMMAND_CHARS)))
        if call.path:
            path, _ = self.places.name(call.path, call.folder)
            self._list_file(path)
        if call.command and len(self.turn.texts("ran")) < MAX_COMMANDS:
            self.turn.details.append(("ran", self._command(call) + _PENDING))

    def _result(self, result: ToolResult) -> None:
        call = result.call
        self.turn.errors += result.failed
        if result.change:
            path, inside = self.places.name(call.path, call.folder)
            self._edit(result.change._replace(path=path) if inside else FileChange(path), result.when)
        if call.command:
            self.shell_results.append(result)
            command, outcome = self._command(call), self._outcome(result)
            if (pending := ("ran", command + _PENDING)) in self.turn.details:
                self.turn.details[self.turn.details.index(pending)] = ("ran", command + outcome)

    def _outcome(self, result: ToolResult) -> str:
        command, outcome = result.call.command, clip(self.clean(result.outcome), 40)
        commits = re.findall(_COMMIT_LINE, result.output) if re.search(r"\bcommit\b", command) else []
        self.entry["commits"] = list(dict.fromkeys([*self.entry["commits"], *commits]))
        if commits:
            return f"{outcome} (commit {', '.join(commits[:5])})"
        if outcome.startswith("exit") and not re.search(RUNS_GITMEM, command):
            return f"{outcome}: {_failure(self.clean.prose(result.output))}".rstrip(": ")
        if outcome == "ok" and hidden_error(command, result.output):
            return f"{HIDDEN_FAILURE}: {hidden_error(command, self.clean.prose(result.output))}".rstrip(": ")
        return outcome

    def add_shell_edit(self, change: FileChange, when: float) -> None:
        if self._is_new(f"shell/{change.path}/{when}"):
            self._edit(change, when)

    def _list_file(self, path: str) -> str:
        item = list_item(clip(self.clean(path), 400))
        if self._is_new(f"file/{path}"):
            self.turn.files.append(item)
        return item

    def _edit(self, change: FileChange, when: float | None) -> None:
        turn, item = self.turn, self._list_file(change.path)
        turn.added += len(change.added)
        turn.removed += len(change.removed)
        self.changes.append((change, when))
        edited = turn.edited
        if item not in edited and len(edited) < MAX_EDITED:
            labels = [label for label, _ in turn.details]
            place = labels.index("edited") if "edited" in labels else len(labels)
            turn.details[place : place + 1] = [("edited", ", ".join([*edited, item]))]
