"""Passing a hook's call, or a search, to the server, which has gitmem loaded."""

import posix

from gitmem.base.fast_start import OFF, SIGKILL, variable
from gitmem.base.server_socket import (
    DONE,
    HOOKS,
    LATE,
    ON_TERMINAL,
    OUTPUT,
    Connection,
    inode_of,
    server_stem,
)

READY_SECONDS = 0.25
SILENT_SECONDS = 1.0  # a responder that is at work says so several times a second


def relay(arguments: list[str], payload: bytes) -> "tuple[bytes, bytes, int] | None":
    """Have the server serve a call of `git-mem`. Return None if it did not, and never will.

    Otherwise return what is left to print on stdout and on stderr, and the exit code.
    """
    if variable("MB_SERVER").strip().lower() in OFF:
        return None
    stem = server_stem()
    if inode_of(stem + LATE) or not (connection := Connection.to(stem + HOOKS)):
        return None
    responder, ending = 0, None
    try:
        # The call is sent only to a responder that is ready, or both it and the hook might serve it.
        _, responder = connection.receive(READY_SECONDS)
        connection.send((arguments, payload, posix.environ, posix.getcwd(), _umask(), posix.getpid()))
        while True:
            kind, content = connection.receive(SILENT_SECONDS)
            if kind == OUTPUT:
                ending = (b"", b"", 0)
                print(content, end="", flush=True)
                connection.send("received")
            elif kind == DONE:
                ending = content
                break
    except TimeoutError:
        _give_up(stem, responder)
    except OSError:
        pass  # the responder was killed, or left the call to the hook
    connection.socket.close()
    return ending


def relay_search(arguments: list[str]) -> None:
    """Have the server answer `git mem recall`, and exit. Return if the command must do the work itself."""
    is_terminal = posix.isatty(1)
    if is_terminal and any(word.startswith(("--full", "--expand", "-h", "--help")) for word in arguments):
        return  # these are laid out for the terminal
    try:
        ending = relay(arguments, ON_TERMINAL if is_terminal else b"")
    except KeyboardInterrupt:
        raise SystemExit("\nAborted!") from None
    if not ending:
        return
    has_printed = False
    try:
        for stream, text in enumerate(ending[:2], 1):
            while text:
                text, has_printed = text[posix.write(stream, text) :], True
    except OSError:
        if not has_printed:
            return  # the command meets the fault again, and words it
        posix._exit(1)
    posix._exit(ending[2])


def _umask() -> int:
    posix.umask(mask := posix.umask(0))
    return mask


def _give_up(stem: str, responder: int) -> None:
    """Spare later hooks the wait, and free any lock that the stuck responder holds."""
    try:
        if responder:
            posix.kill(responder, SIGKILL)
        posix.close(posix.open(stem + LATE, posix.O_WRONLY | posix.O_CREAT, 0o600))
    except OSError:
        pass  # the server has left meanwhile
