"""Where the server listens, and the messages to and from it. Every hook loads this, so it imports little."""

import posix
import sys

from gitmem.base import layout
from gitmem.base.fast_start import TYPE_CHECKING, data_folder, pack, unix_socket, unpack

if TYPE_CHECKING:
    from collections.abc import Callable
    from socket import SocketType
    from typing import Any

# The server's files, by their suffixes.
HOOKS, MODEL = ".sock", ".model"  # its two sockets
LOCK = ".lock"  # all of its processes hold it, and it has the id of their group
LATE = ".late"  # a hook gave up on it; while this is there, no other tries

# What a responder tells a hook, in this order. `features/server/responder.py` explains each.
READY, WORKING, OUTPUT, DONE = "ready", "working", "output", "done"
ON_TERMINAL = b"terminal"  # a search sends this in place of a hook's input, if its rows may have colours

_LONGEST_PATH = 100  # a socket's address has room for no more


def inode_of(path: str) -> int:
    """Return a file's inode, or 0 if there is none to be seen."""
    try:
        return posix.stat(path).st_ino
    except OSError:
        return 0


def server_stem() -> str:
    """Return the path of the server's files, without a suffix.

    Its name stands for all that a server cannot take over from a caller: the installed code, the Python, the
    user, the machine and the container. So a caller that differs in any of these never meets that server.
    """
    names = ascii((posix.uname().nodename, sys.getfilesystemencoding()))
    places = (sys.executable.rpartition("/")[0], "/", "/proc/self/ns/mnt", "/proc/self/ns/pid")
    traits = (posix.getuid(), int.from_bytes(names.encode()), *map(inode_of, places))
    code = posix.stat(__file__)
    name = hash((*traits, code.st_ino, code.st_ctime_ns)) % (1 << 32)  # numbers hash alike in every process
    return f"{data_folder()}/{layout.SERVER}/{name:08x}"


def at_address(path: str, use: "Callable[[str], None]") -> None:
    """Connect or bind, from inside the socket's folder if its path is too long."""
    if len(path.encode(errors="replace")) <= _LONGEST_PATH:
        use(path)
        return
    before, (folder, _, name) = posix.open(".", posix.O_RDONLY), path.rpartition("/")
    try:
        posix.chdir(folder)
        use(name)
    finally:
        posix.chdir(before)
        posix.close(before)


class Connection:
    """One end of a conversation. Its methods raise OSError when the time is up or the other end has left."""

    def __init__(self, socket: "SocketType") -> None:
        self.socket, self._unread = socket, bytearray()

    @classmethod
    def to(cls, path: str) -> "Connection | None":
        """Connect without waiting. Return None unless a server of this user listens there."""
        try:
            if posix.stat(path).st_uid != posix.getuid():
                return None
            socket = unix_socket()
        except OSError:
            return None
        try:
            socket.setblocking(False)
            at_address(path, socket.connect)
        except OSError:
            socket.close()
            return None
        return cls(socket)

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *_: object) -> None:
        self.socket.close()

    def send(self, message: "Any", seconds: float = 1.0) -> None:
        data = pack(message)
        self.socket.settimeout(seconds)
        self.socket.sendall(len(data).to_bytes(4) + data)

    def receive(self, seconds: float) -> "Any":
        """Return the next message, unless the other end is silent for so long."""
        self.socket.settimeout(seconds)
        while len(self._unread) < (end := 4 + int.from_bytes(self._unread[:4])):
            if not (chunk := self.socket.recv(1 << 16)):
                raise ConnectionError("the other end has left")
            self._unread += chunk
        message = unpack(self._unread[4:end])
        del self._unread[:end]
        return message


def is_listening(path: str) -> bool:
    if connection := Connection.to(path):
        connection.socket.close()
    return bool(connection)
