"""Talking to the warm worker. A hook loads this before anything else, so it imports only what is built in."""

import _socket
import marshal
import os
import time

from gitmem.base import layout

_LONGEST_PATH = 100  # a socket's address has room for no more
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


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


def send(connection: _socket.socket, message: object) -> None:
    data = marshal.dumps(message)  # type: ignore[arg-type]
    connection.sendall(len(data).to_bytes(4) + data)


def receive(connection: _socket.socket, deadline: float) -> object:
    """Raises OSError when the time is up, or the other side has left."""
    data = bytearray()
    while len(data) < 4 + int.from_bytes(data[:4]):
        connection.settimeout(max(deadline - time.monotonic(), 1e-6))
        if not (chunk := connection.recv(1 << 16)):
            raise ConnectionError("the other side has left")
        data += chunk
    return marshal.loads(data[4:])


class Call:
    def __init__(self, state: "str | os.PathLike[str]", seconds: float) -> None:
        self.state, self.deadline = state, time.monotonic() + seconds
        self.connection = _socket.socket(_socket.AF_UNIX)
        self.connection.settimeout(seconds)

    def __enter__(self) -> "Call":
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    def ask(self, question: tuple[object, ...]) -> bool:
        """Whether a worker took the question."""
        try:
            at_address(self.state, self.connection.connect)
            send(self.connection, question)
        except (OSError, ValueError):
            return False
        return True

    def answer(self) -> object:
        """None if it does not come in time."""
        try:
            return receive(self.connection, self.deadline)
        except (OSError, ValueError, EOFError):
            return None


def is_listening(state: "str | os.PathLike[str]") -> bool:
    with Call(state, 0.01) as call:
        try:
            at_address(state, call.connection.connect)
        except OSError:
            return False
    return True
