"""A responder: a process of the server that serves one hook's call at a time, as that hook would have.

1. It says READY, with its process id, and gets the call. It takes on the hook's variables, folder and umask.
2. It says WORKING now and then, so that the hook can tell slow work from a stuck process.
3. If there is an answer it sends OUTPUT, and the hook confirms that it has printed that.
4. It says DONE, with what is left to print and the exit code. If it hangs up instead, the hook does the work.
5. It may then finish work that the hook need not wait for.
"""

import gc
import io
import os
import select
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import redirect_stderr, suppress

from gitmem.base.server_socket import DONE, OUTPUT, READY, WORKING, Connection

_BEAT_SECONDS = 0.2
_HOOK_SECONDS = 5.0


class Caller:
    """The hook whose call is being served."""

    def __init__(self, connection: Connection, process: int) -> None:
        self.process, self._connection = process, connection
        self._speaking, self._finished = threading.Lock(), threading.Event()
        self.errors = io.StringIO()  # stands in for stderr

    def __enter__(self) -> "Caller":
        self._heart = threading.Thread(target=self._beat, daemon=True)
        self._heart.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._finished.set()
        self._heart.join()

    def _beat(self) -> None:
        with suppress(OSError):
            while not self._finished.wait(_BEAT_SECONDS):
                self.say(WORKING)

    def say(self, kind: str, content: object = "") -> None:
        with self._speaking:
            self._connection.send((kind, content), _HOOK_SECONDS)

    def release(self, output: str = "", exit_code: int = 0) -> None:
        """Let the caller exit, unless it has been let go already."""
        if not self._finished.is_set():
            self._finished.set()
            texts = (text.encode(errors="replace") for text in (output, self.errors.getvalue()))
            with suppress(OSError):
                self.say(DONE, (*texts, exit_code))

    def has_left(self) -> bool:
        return bool(select.select([self._connection.socket], [], [], 0)[0])

    def deliver(self, answer: str) -> bool:
        """Have the hook print the answer, and return whether it did."""
        try:
            if answer:
                self.say(OUTPUT, answer)
                self._connection.receive(_HOOK_SECONDS)
        except OSError:
            return False
        return True


# Serves the arguments and input of a call. Unless it releases the caller, that does the work itself.
Serve = Callable[[list[str], bytes, Caller], None]


def _take_on(variables: dict[bytes, bytes], folder: str, umask: int) -> None:
    os.environb.update(variables)
    time.tzset()
    os.chdir(folder)
    os.umask(umask)


def _respond(connection: Connection, serve: Serve) -> None:
    connection.send((READY, os.getpid()))
    arguments, payload, variables, folder, umask, process = connection.receive(_HOOK_SECONDS)
    _take_on(variables, folder, umask)
    with Caller(connection, process) as caller, redirect_stderr(caller.errors):
        serve(arguments, payload, caller)


def _forget_the_call() -> None:
    """Do what a hook's exit would have done. Its variables may hold keys."""
    os.environb.clear()
    os.chdir("/")
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    gc.collect()


def main(dispatcher: socket.socket, serve: Serve) -> None:
    """Serve the connections that the dispatcher passes, and tell it when this process is free again.

    A call may leave something that the next must not meet: an open file, which may hold a lock, libgit2,
    which reads the variables only once, or a second embedding model. Then a new process takes over.
    """
    _forget_the_call()
    open_files = len(os.listdir("/dev/fd"))
    while passed := socket.recv_fds(dispatcher, 1, 1)[1]:
        os.set_inheritable(passed[0], False)
        with Connection(socket.socket(fileno=passed[0])) as connection, suppress(OSError):
            _respond(connection, serve)
        _forget_the_call()
        if len(os.listdir("/dev/fd")) > open_files or not sys.modules.keys().isdisjoint(("pygit2", "numpy")):
            return
        dispatcher.send(b".")
