"""`git-mem hook CLIENT EVENT` starts here. It exits 0 whatever happens, and faults go to the log.

A prompt is relayed to the warm worker if there is one, and then nothing more is imported. Nor is it after a
tool call that memory has no clue about.
"""

import os
import select
import sys

from gitmem.adapters.clients.interface import PAYLOAD_LIMIT, HookCall, Moment, hook_call_of
from gitmem.base import fast_start, layout

WORKER_SECONDS = 0.15
_STDIN_SECONDS = 1.0


def _read_input() -> bytes:
    """Read to the end of the JSON, because a client may hold stdin open, or to just past the limit."""
    received = bytearray()
    try:
        while select.select([0], [], [], _STDIN_SECONDS)[0] and (chunk := os.read(0, 1 << 20)):
            received += chunk
            ended = chunk.rstrip().endswith(b"}") and not select.select([0], [], [], 0.02)[0]
            if ended or len(received) > PAYLOAD_LIMIT:
                break
    except OSError:
        pass  # no stdin is no JSON, which is reported
    return bytes(received)


def _answered_by_worker(call_type: type[HookCall], arguments: list[str], payload: bytes, folder: str) -> bool:
    try:
        state = folders.state if (folders := fast_start.guess_folders(folder)) else ""
    except (OSError, ValueError):
        return False
    if not (state and os.path.exists(os.path.join(state, layout.WORKER_SOCKET))):
        return False
    from gitmem.base import worker_socket

    of_client = (call_type.FOLDER_VARIABLE, call_type.SERVER_VARIABLE, *call_type.SERVER_BYPASS)
    wanted = tuple(filter(None, ("MB_", *of_client, *worker_socket.SHARED_VARIABLES)))
    variables = {name: value for name, value in os.environ.items() if name.startswith(wanted)}
    with worker_socket.WorkerCall(state, WORKER_SECONDS) as call:
        answer = call.ask(("hook", arguments, payload, variables, folder, os.getpid())) and call.answer()
        if not isinstance(answer, str):
            return False
        if answer:
            print(answer, end="", flush=True)
            worker_socket.send(call.connection, "received")
    return True


def _may_get_a_note(call_type: type[HookCall], event: str, payload: bytes, folder: str | None) -> bool:
    import json

    from gitmem.features.tool_notes.search import has_clues

    try:
        call = call_type(event, json.loads(payload))
        return has_clues(call, folder or call.folder or ".")
    except Exception:
        return True  # `serving` meets the fault again, and logs it


def _serve_client(arguments: list[str]) -> None:
    try:
        call_type = hook_call_of(arguments[0])
        moment, folder = call_type.MOMENTS.get(arguments[1]), os.environ.get(call_type.FOLDER_VARIABLE)
    except (IndexError, ModuleNotFoundError):
        moment = folder = None  # `serving` logs that, once it has found the repository
    if moment in (Moment.STOP, Moment.FAILURE, Moment.END):
        fast_start.load_site_packages()
    payload = _read_input()
    if moment == Moment.AFTER_TOOL and not _may_get_a_note(call_type, arguments[1], payload, folder):
        return
    folder = folder or os.getcwd()
    if moment == Moment.PROMPT and _answered_by_worker(call_type, arguments, payload, folder):
        return
    from gitmem.adapters.git.startup import RepositoryLookup

    lookup = RepositoryLookup(folder)  # git works while the rest is imported
    from gitmem.apps.hooks import serving

    serving.serve_here(arguments, payload, lookup)


def main(arguments: list[str]) -> None:
    try:
        if arguments[:1] == ["git"]:
            fast_start.load_site_packages()
            from gitmem.apps.hooks import git_hooks

            git_hooks.serve("".join(arguments[1:2]), arguments[2:])
        elif not os.environ.get("MB_CAPTURE_SUBPROCESS"):
            _serve_client(arguments)
    except Exception as error:
        print(f"gitmem: {error}", file=sys.stderr, flush=True)  # there is no repository to log in
