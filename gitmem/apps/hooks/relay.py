"""A hook's first step: read the input, let the warm worker answer a prompt. It imports almost nothing."""

import os
import select
import sys

from gitmem.base import layout

TYPE_CHECKING = False  # `typing` is slow to load
if TYPE_CHECKING:
    from gitmem.adapters.clients.interface import Hooks

PAYLOAD_LIMIT = 16 * 1024 * 1024
WORKER_SECONDS = 0.15
_STDIN_SECONDS = 1.0
# A worker that differs in one of these would read other files than the hook.
SHARED_VARIABLES = ("HOME", "GITMEM_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "GIT_CONFIG", "TZ")


def client_hooks(arguments: list[str]) -> "Hooks | None":
    """The calling client's module, found without the table of clients."""
    if len(arguments) < 2 or not arguments[0].isalpha():
        return None
    try:
        hooks: Hooks = __import__(f"gitmem.adapters.clients.{arguments[0]}.hooks", fromlist=["MOMENTS"])
    except ModuleNotFoundError:
        return None
    return hooks


def read_input() -> bytes:
    """Stops at the end of the JSON, because a client may hold stdin open, and just past the limit."""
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


def _first_line(path: str) -> str:
    with open(path, "rb") as stream:
        return os.fsdecode(stream.readline(4096).strip())


def likely_folder(hooks: "Hooks | None") -> str:
    """The project's, before the payload has been parsed."""
    return (hooks and os.environ.get(hooks.FOLDER_VARIABLE)) or os.getcwd()


def _guess_state(folder: str) -> str:
    """Without asking git. The worker checks that the guess is right."""
    while not os.path.exists(git_dir := os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return ""
    if os.path.isfile(git_dir):
        git_dir = os.path.join(folder, _first_line(git_dir).removeprefix("gitdir: "))
    if os.path.isfile(pointer := os.path.join(git_dir, "commondir")):
        git_dir = os.path.join(git_dir, _first_line(pointer))
    return os.path.join(os.path.normpath(git_dir), layout.STATE)


def answered_by_worker(hooks: "Hooks", arguments: list[str], payload: bytes) -> bool:
    try:
        state = _guess_state(folder := likely_folder(hooks))
    except (OSError, ValueError):
        return False
    if not (state and os.path.exists(os.path.join(state, layout.WORKER_SOCKET))):
        return False
    from gitmem.stores.queue import worker_socket

    wanted = tuple(filter(None, ("MB_", hooks.FOLDER_VARIABLE, *SHARED_VARIABLES)))
    variables = {name: value for name, value in os.environ.items() if name.startswith(wanted)}
    with worker_socket.Call(state, WORKER_SECONDS) as call:
        answer = call.ask(("hook", arguments, payload, variables, folder)) and call.answer()
        if not isinstance(answer, str):
            return False
        if answer:
            sys.stdout.write(answer)
            sys.stdout.flush()
            worker_socket.send(call.connection, "received")
    return True
