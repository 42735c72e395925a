"""Which client is calling a hook, and whether another of gitmem's hooks answers the same event.

Copilot CLI and Cursor also run Claude Code's hooks, with their own payloads. So one event may fire up to
three: the user's own for that client, the project's, and Claude Code's. The first that is installed acts.
The write guard changes nothing, so each of them gives its verdict.
"""

import os

from gitmem.adapters.clients.interface import PROJECT_FLAG, HookCall, Moment, hook_call_of
from gitmem.base.folders import start_of_file


def _guest(payload: dict[str, object]) -> str:
    """Return the client that runs a hook of Claude Code's, or "" if that is Claude Code itself."""
    if "cursor_version" in payload:
        return "cursor"
    # A Claude Code that Copilot's agent started has the variable too, but its payloads have no time.
    return "copilot" if os.environ.get("COPILOT_CLI") and "timestamp" in payload else ""


def _hooks_before(call: HookCall, is_guest: bool, is_projects: bool) -> list[str]:
    if not call.HOOKS_FILE:
        return []
    project = os.path.join(os.environ.get(call.FOLDER_VARIABLE) or call.folder, call.project_folder())
    folders = [call.user_folder(), project] if is_guest else [call.user_folder()] if is_projects else []
    return [os.path.join(folder, call.HOOKS_FILE) for folder in folders]


def read_call(arguments: list[str], payload: dict[str, object]) -> HookCall:
    """Return the call of `git-mem hook ARGUMENTS`. It has no moment if another hook acts on it."""
    client, event = arguments[:2]
    guest = _guest(payload) if client == "claude" else ""
    call_type = hook_call_of(guest or client)
    if guest:
        moment = hook_call_of(client).MOMENTS.get(event)
        event = next((name for name, own in call_type.MOMENTS.items() if own == moment), event)
    call = call_type(event, payload)
    for path in _hooks_before(call, bool(guest), PROJECT_FLAG in arguments[2:]):
        if call.moment != Moment.BEFORE_TOOL and "/git-mem" in start_of_file(path):
            call.moment = None
    return call
