"""What gitmem does at each moment of a chat. Each imports only what it needs."""

import sys

from gitmem.agents.claude.hooks import HookCall
from gitmem.errors import BusyError, GitmemError
from gitmem.jobs import Queue
from gitmem.records import Chat
from gitmem.sessions.chats import OpenChats
from gitmem.sessions.ids import session_key
from gitmem.sessions.marks import UNSUMMARIZED, Marks
from gitmem.settings import AUTO_CAPTURE
from gitmem.workspace import Workspace

_OWN_COMMANDS = ("/mb ", "/gitmem:")


def handle(workspace: Workspace, client: str, call: HookCall) -> str:
    """Returns the context for the model."""
    if not call.moment:
        return ""
    if not call.session:
        raise GitmemError("the hook's input has no session_id")
    chat = Chat(client, session_key(call.session), call.transcript)
    if workspace.settings.captures:
        OpenChats(workspace).note(chat, ended=call.moment == "end")
    else:
        _bury(workspace, chat, call)
    if not workspace.enabled:
        return ""
    if call.moment == "start":
        return _start(workspace, chat, call)
    if call.moment == "prompt":
        return _prompt(workspace, chat, call)
    if workspace.settings.captures:
        _record(workspace, chat, call)
    return ""


def _start(workspace: Workspace, chat: Chat, call: HookCall) -> str:
    from gitmem.memory.injection import start_context
    from gitmem.memory.shown import Shown

    if call.compacted:
        Shown(workspace, chat).clear()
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


def _prompt(workspace: Workspace, chat: Chat, call: HookCall) -> str:
    if not (workspace.settings.injects and call.prompt) or call.prompt.startswith(_OWN_COMMANDS):
        return ""
    from gitmem.memory.injection import prompt_context

    return prompt_context(workspace, chat, call.prompt)


def _record(workspace: Workspace, chat: Chat, call: HookCall) -> None:
    queue = Queue(workspace)
    if call.moment == "end":
        queue.add("end", chat.id)  # first, as the client kills this hook after 1.5 s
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
