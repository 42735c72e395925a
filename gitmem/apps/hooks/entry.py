"""`git-mem hook CLIENT EVENT` starts here. It exits 0 whatever happens, and faults go to the log.

The call is relayed to the server if there is one, and then nothing more is imported. Nor is much, after a
tool call that memory has no clue about.
"""

import posix
import select
import sys

from gitmem.apps.hooks.relay import relay
from gitmem.base import fast_start
from gitmem.base.fast_start import PAYLOAD_LIMIT, variable

_STDIN_SECONDS = 1.0


def _read_input() -> bytes:
    """Read to the end of the JSON, because a client may hold stdin open, or to just past the limit."""
    received = bytearray()
    try:
        while select.select([0], [], [], _STDIN_SECONDS)[0] and (chunk := posix.read(0, 1 << 20)):
            received += chunk
            ended = chunk.rstrip().endswith(b"}") and not select.select([0], [], [], 0.02)[0]
            if ended or len(received) > PAYLOAD_LIMIT:
                break
    except OSError:
        pass  # no stdin is no JSON, which is reported
    return bytes(received)


def _matters(arguments: list[str], payload: bytes, folder: str | None) -> bool:
    """Tell whether a finished tool call may get a note, or has an outcome to keep."""
    import json

    from gitmem.adapters.clients.callers import read_call
    from gitmem.features.tool_notes.search import has_clues

    try:
        call = read_call(arguments, json.loads(payload))
        return bool(call.moment) and (call.has_outcome or has_clues(call, folder or call.folder or "."))
    except Exception:
        return True  # `serving` meets the fault again, and logs it


def folder_to_serve(arguments: list[str], payload: bytes) -> str:
    """Return the folder in which to look for the call's repository, or "" if there is nothing to do."""
    from gitmem.adapters.clients.interface import Moment, hook_call_of

    try:
        call_type = hook_call_of(arguments[0])
        moment, folder = call_type.MOMENTS.get(arguments[1]), variable(call_type.FOLDER_VARIABLE)
    except (IndexError, ModuleNotFoundError):
        moment = folder = None  # `serving` logs that, once it has found the repository
    if moment in (Moment.STOP, Moment.FAILURE, Moment.END):
        fast_start.load_site_packages()
    if moment == Moment.AFTER_TOOL and not _matters(arguments, payload, folder):
        return ""
    return folder or posix.getcwd()


def _print(answer: str) -> bool:
    print(answer, end="", flush=True)
    return True


def _serve_client(arguments: list[str]) -> None:
    payload = _read_input()
    if ending := relay(["hook", *arguments], payload):
        print(ending[1].decode(), end="", file=sys.stderr, flush=True)
        return
    if not (folder := folder_to_serve(arguments, payload)):
        return
    from gitmem.adapters.git.startup import RepositoryLookup

    lookup = RepositoryLookup(folder)  # git works while the rest is imported
    from gitmem.apps.hooks.serving import Serving

    serving = Serving(arguments, payload, lookup)
    serving.adopt_switches(posix.getpid())
    serving.serve(_print)
    serving.wake_server()
    # A start has too little left to be worth a fork, and a prompt has a git that only its parent can await.
    serving.finish(fast_start.go_on_alone if serving.is_after_a_turn else None)


def main(arguments: list[str]) -> None:
    try:
        if arguments[:1] == ["git"]:
            fast_start.load_site_packages()
            from gitmem.apps.hooks import git_hooks

            git_hooks.serve("".join(arguments[1:2]), arguments[2:])
        elif not variable("MB_CAPTURE_SUBPROCESS"):
            _serve_client(arguments)
    except Exception as error:
        print(f"gitmem: {error}", file=sys.stderr, flush=True)  # there is no repository to log in
