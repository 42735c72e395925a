"""What gitmem does at each moment of a chat. Each imports only what it needs."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from gitmem import files
from gitmem.errors import BusyError, GitmemError
from gitmem.hooks import guard
from gitmem.jobs import Queue
from gitmem.memory.shown import Shown
from gitmem.paths import data_home
from gitmem.records import Chat, Nearest
from gitmem.sessions.chats import OpenChats
from gitmem.sessions.ids import session_key
from gitmem.sessions.marks import UNSUMMARIZED, Marks
from gitmem.settings import AUTO_CAPTURE, FRESHNESS_BANNER
from gitmem.workspace import Place, Workspace

_OWN_COMMANDS = ("/mb ", "/gitmem:", "/remember", "/forget")


class HookCall(NamedTuple):
    moment: str  # empty for an event that gitmem has no use for
    session: str
    transcript: str
    prompt_id: str
    prompt: str  # empty if the client wrote it, not the user
    reply: str
    compacted: bool
    shows_notice: bool  # the client drops the answer to a turn that failed
    tool: str
    planning: bool
    still_in_context: Callable[[str], str]


class Answer(NamedTuple):
    context: str = ""  # for the model
    notice: str = ""  # for the user
    denial: str = ""  # why a tool may not run


class Moment:
    def __init__(self, place: Place, client: str, call: HookCall, nearest: Nearest | None) -> None:
        """`nearest` is given in the warm worker."""
        self.place, self.call, self.nearest = place, call, nearest
        self.chat = Chat(client, session_key(call.session), call.transcript)
        self._records: list[Shown] = []

    def handle(self, failed: Callable[[Exception], None]) -> Answer:
        """Curated memory works anywhere, and sessions in a clone. A fault in one does not cost the other."""
        place, call = self.place, self.call
        if not call.moment:
            return Answer()
        if not call.session:
            raise GitmemError("the hook's input has no session_id")
        if call.moment == "tool":
            return Answer(denial=guard.denial(self.chat, call.tool, call.planning))
        curated, said = "", Answer()
        try:
            curated = self._curated()
        except Exception as error:
            failed(error)
        try:
            # A chat that is off the record must stay so after a later `init`.
            if place.workspace and (place.workspace.enabled or not place.settings.captures):
                said = self._sessions(place.workspace)
        except Exception as error:
            failed(error)
        return said._replace(context="\n\n".join(filter(None, (curated, said.context))))

    def delivered(self) -> None:
        for record in self._records:
            record.save()

    def _shown(self, folder: Path) -> Shown:
        self._records.append(
            Shown(folder / "shown", self.chat, self.place.settings, self.call.still_in_context)
        )
        return self._records[-1]

    def _curated(self) -> str:
        place, call = self.place, self.call
        if call.moment == "prompt":
            guard.note_prompt(place.settings, self.chat, call.prompt)
        elif call.moment != "start":
            guard.close_turn(self.chat)
            return ""
        if not (place.settings.injects and (data_home() / "memories").is_dir()):
            return ""
        if place.clone and not place.clone.enabled:
            return ""  # `uninstall` switched this clone off
        from gitmem.memory.overview import overview

        return overview(place, self._shown(data_home()), starting=call.moment == "start")

    def _sessions(self, workspace: Workspace) -> Answer:
        chat, call = self.chat, self.call
        if workspace.settings.captures:
            OpenChats(workspace).note(chat, ended=call.moment == "end")
        else:
            _bury(workspace, chat, call)
        if not workspace.enabled:
            return Answer()
        if call.moment in ("start", "prompt") and workspace.semantic_file.exists():
            self._use_meaning(workspace)
        if call.moment == "start":
            if call.compacted:
                self._shown(workspace.state).clear()
            return Answer(_start(workspace, chat))
        if call.moment == "prompt":
            return Answer(self._prompt(workspace))
        if not workspace.settings.captures:
            return Answer()  # nor a nudge: with nothing written, it would come back at every turn
        if call.moment == "stop" and call.shows_notice:
            return Answer(notice=_stop(workspace, chat, call))
        _record(workspace, chat, call)
        return Answer()

    def _use_meaning(self, workspace: Workspace) -> None:
        from gitmem.memory import semantic

        if semantic.why_off(workspace):
            self.nearest = None
        elif not self.nearest and workspace.settings.injects:
            semantic.warm_up(workspace)

    def _prompt(self, workspace: Workspace) -> str:
        prompt = self.call.prompt
        if not (workspace.settings.injects and prompt) or prompt.startswith(_OWN_COMMANDS):
            return ""
        from gitmem.memory.injection import prompt_context

        return prompt_context(workspace, self._shown(workspace.state), prompt, self.nearest)


def _start(workspace: Workspace, chat: Chat) -> str:
    from gitmem.hooks.staleness import Staleness

    staleness = (
        Staleness(workspace) if workspace.settings.injects and workspace.settings[FRESHNESS_BANNER] else None
    )
    context = _start_context(workspace, chat)
    return "\n".join(filter(None, (staleness.banner() if staleness else "", context)))


def _start_context(workspace: Workspace, chat: Chat) -> str:
    from gitmem.memory.injection import start_context

    if workspace.settings.captures:
        queue = Queue(workspace)
        others = [opened for opened in OpenChats(workspace).all() if opened.chat.id != chat.id]
        if any(opened.unread or opened.idle or opened.ended for opened in others):
            queue.add("sweep")
        if any(opened.idle for opened in others) or Marks(workspace, UNSUMMARIZED).all():
            queue.add("catch-up")
        if queue.due():
            queue.wake()
    return start_context(workspace, chat) if workspace.settings.injects else ""


def _stop(workspace: Workspace, chat: Chat, call: HookCall) -> str:
    """Returns the nudge, once in a chat."""
    from gitmem.hooks.staleness import Staleness

    nudged = workspace.state / "shown" / f"{chat.id}.nudged"  # that folder is cleared of old chats
    staleness = None if nudged.exists() else Staleness(workspace)
    _record(workspace, chat, call)
    if nudge := staleness.nudge() if staleness else "":
        files.append(nudged, "")
    return nudge


def _record(workspace: Workspace, chat: Chat, call: HookCall) -> None:
    queue = Queue(workspace)
    if call.moment == "end":
        queue.add("end", chat.id)  # first, as a client may kill this hook after a second
        if workspace.settings[AUTO_CAPTURE] == "strict":
            print(
                "gitmem: MB_AUTO_CAPTURE is strict, so only /mb done writes progress",
                file=sys.stderr,
                flush=True,
            )
    from gitmem.memory.recording import record
    from gitmem.memory.upkeep import Upkeep
    from gitmem.sessions.capture import LastWord

    try:
        last_word = LastWord(call.prompt_id, call.reply) if call.moment == "stop" else None
        record(Upkeep(workspace, hurried=True), chat, last_word)
    except BusyError:
        queue.add("capture", chat.id)
    finally:
        if queue.due():
            queue.wake()


def _bury(workspace: Workspace, chat: Chat, call: HookCall) -> None:
    from gitmem.sessions.claims import Claims

    claims = Claims(workspace)
    if call.moment == "prompt" and call.prompt_id:
        claims.bury(call.prompt_id)
    elif call.moment in ("stop", "end") and not claims.is_buried(call.prompt_id):
        from gitmem.memory.recording import bury_turns

        bury_turns(workspace, chat)
