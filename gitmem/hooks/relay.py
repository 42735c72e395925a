"""A hook's first step: read the input, let the warm worker answer a prompt. It imports almost nothing."""

import os
import select
import sys

PAYLOAD_LIMIT = 16 * 1024 * 1024
WORKER_SECONDS = 0.15
_STDIN_SECONDS = 1.0
PROMPT_EVENTS = ("UserPromptSubmit",)
# A worker that differs in one of these would read other files than the hook.
SHARED_VARIABLES = ("HOME", "GITMEM_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "GIT_CONFIG", "TZ")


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


def likely_folder() -> str:
    """The project's, before the payload has been parsed."""
    return os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd()


def _guess_state(folder: str) -> str:
    """Without asking git. The worker checks that the guess is right."""
    while not os.path.exists(git_dir := os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return ""
    if os.path.isfile(git_dir):
        git_dir = os.path.join(folder, _first_line(git_dir).removeprefix("gitdir: "))
    if os.path.isfile(pointer := os.path.join(git_dir, "commondir")):
        git_dir = os.path.join(git_dir, _first_line(pointer))
    return os.path.join(os.path.normpath(git_dir), "gitmem")


def answered_by_worker(arguments: list[str], payload: bytes) -> bool:
    if "".join(arguments[1:2]) not in PROMPT_EVENTS:
        return False
    try:
        state = _guess_state(folder := likely_folder())
    except (OSError, ValueError):
        return False
    if not (state and os.path.exists(os.path.join(state, "worker.sock"))):
        return False
    from gitmem import worker_socket

    wanted = ("MB_", "CLAUDE_PROJECT_DIR", *SHARED_VARIABLES)
    variables = {name: value for name, value in os.environ.items() if name.startswith(wanted)}
    with worker_socket.Call(state, WORKER_SECONDS) as call:
        if not isinstance(answer := call.ask(("hook", arguments, payload, variables, folder)), str):
            return False
        if answer:
            sys.stdout.write(answer)
            sys.stdout.flush()
            worker_socket.send(call.connection, "received")
    return True
