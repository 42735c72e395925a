"""Messages to and from the warm worker: the one that stays running, with the embedding model loaded."""

import os
import time

from gitmem.base import layout
from gitmem.base.fast_start import TYPE_CHECKING, pack, unix_socket, unpack

if TYPE_CHECKING:
    from collections.abc import Callable
    from socket import SocketType

# A worker that differs from a hook in a variable that starts so would read other files than the hook.
SHARED_VARIABLES = ("HOME", "GITMEM_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "GIT_CONFIG", "TZ")
_LONGEST_PATH = 100  # a socket's address has room for no more


def at_address(state: "str | os.PathLike[str]", use: "Callable[[str], None]") -> None:
    """Connect or bind, from inside the folder if its path is too long."""
    if len(os.fsencode(path := os.path.join(state, layout.WORKER_SOCKET))) <= _LONGEST_PATH:
        use(path)
        return
    before = os.open(".", os.O_RDONLY)
    try:
        os.chdir(state)
        use(layout.WORKER_SOCKET)
    finally:
        os.chdir(before)
        os.close(before)


def is_outdated(state: "str | os.PathLike[str]") -> bool:
    """Return whether gitmem was installed anew after the warm worker began to listen.

    Such a worker runs the old code, and fails as soon as it imports a module that it had not loaded yet.
    """
    try:
        listening_since = os.stat(os.path.join(state, layout.WORKER_SOCKET)).st_mtime
        return listening_since < os.stat(__file__).st_ctime <= time.time()
    except OSError:
        return False


def send(connection: "SocketType", message: object) -> None:
    data = pack(message)  # type: ignore[arg-type]
    connection.sendall(len(data).to_bytes(4) + data)


def receive(connection: "SocketType", deadline: float) -> object:
    """Return the next message. Raise OSError when the time is up, or the other side has left."""
    data = bytearray()
    while len(data) < 4 + int.from_bytes(data[:4]):
        connection.settimeout(max(deadline - time.monotonic(), 1e-6))
        if not (chunk := connection.recv(1 << 16)):
            raise ConnectionError("the other side has left")
        data += chunk
    return unpack(data[4:])


class WorkerCall:
    """One question to the worker, which has `seconds` to answer it."""

    def __init__(self, state: "str | os.PathLike[str]", seconds: float) -> None:
        self.state, self.deadline = state, time.monotonic() + seconds
        self.connection = unix_socket()
        self.connection.settimeout(seconds)

    def __enter__(self) -> "WorkerCall":
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    def ask(self, question: tuple[object, ...]) -> bool:
        """Send the question, and return whether a worker took it. An empty one only connects."""
        if is_outdated(self.state):
            return False
        try:
            at_address(self.state, self.connection.connect)
            if question:
                send(self.connection, question)
        except (OSError, ValueError):
            return False
        return True

    def answer(self) -> object:
        """Return the worker's answer, or None if it does not come in time."""
        try:
            return receive(self.connection, self.deadline)
        except (OSError, ValueError, EOFError):
            return None


def is_listening(state: "str | os.PathLike[str]") -> bool:
    with WorkerCall(state, 0.01) as call:
        return call.ask(())
