"""Passing a hook's call to the server, which has gitmem loaded. Without one, the hook does the work."""

import os
import sys

from gitmem.base.fast_start import OFF, SIGKILL
from gitmem.base.server_socket import DONE, HOOKS, LATE, OUTPUT, Connection, server_stem

READY_SECONDS = 0.25
SILENT_SECONDS = 1.0  # a responder that is at work says so several times a second


def relay(arguments: list[str], payload: bytes) -> bool:
    """Have the server serve the call. Return False if it did not, and never will."""
    if os.environ.get("MB_SERVER", "").strip().lower() in OFF:
        return False
    stem = server_stem()
    if os.path.exists(stem + LATE) or not (connection := Connection.to(stem + HOOKS)):
        return False
    responder, has_answered = 0, False
    try:
        # The call is sent only to a responder that is ready, or both it and the hook might serve it.
        _, responder = connection.receive(READY_SECONDS)
        connection.send((arguments, payload, dict(os.environb), os.getcwd(), _umask(), os.getpid()))
        while True:
            kind, text = connection.receive(SILENT_SECONDS)
            if kind == OUTPUT:
                has_answered = True
                print(text, end="", flush=True)
                connection.send("received")
            elif kind == DONE:
                print(text, end="", file=sys.stderr, flush=True)
                return True
    except TimeoutError:
        _give_up(stem, responder)
    except OSError:
        pass  # the responder was killed, or left the call to the hook
    connection.socket.close()
    return has_answered


def _umask() -> int:
    os.umask(mask := os.umask(0))
    return mask


def _give_up(stem: str, responder: int) -> None:
    """Spare later hooks the wait, and free any lock that the stuck responder holds."""
    try:
        if responder:
            os.kill(responder, SIGKILL)
        os.close(os.open(stem + LATE, os.O_WRONLY | os.O_CREAT, 0o600))
    except OSError:
        pass  # the server has left meanwhile
