"""The server's first process. It passes each hook to a free responder, and forks one if all are at work.

So no clone's slow work delays another's prompt. It forks the model's process too, once that is asked for.
"""

import gc
import os
import select
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from gitmem.base import files
from gitmem.base.paths import package_folder
from gitmem.base.server_socket import HOOKS, LATE, MODEL, at_address
from gitmem.features.server import responder
from gitmem.features.server.lifecycle import IDLE_SECONDS

_LOOK_SECONDS = 1.0  # between two looks for a reason to leave
_SPARE_RESPONDERS = 2

# Serves the model's socket, until the second socket closes.
ServeModel = Callable[[socket.socket, socket.socket], None]


def _listen(path: str) -> socket.socket:
    Path(path).unlink(missing_ok=True)  # a killed server's: this one has the lock
    listener = socket.socket(socket.AF_UNIX)
    at_address(path, listener.bind)
    os.chmod(path, files.PRIVATE_FILE)
    listener.listen(64)
    return listener


class Dispatcher:
    def __init__(self, stem: str, serve_hook: responder.Serve, serve_model: ServeModel) -> None:
        self.stem, self.serve_hook, self.serve_model = stem, serve_hook, serve_model
        self.code = {str(path): files.stamp(path) for path in package_folder().rglob("*.py")}
        self.model, self.hooks = _listen(stem + MODEL), _listen(stem + HOOKS)
        # Each child is known by its end of a pair of sockets, and leaves once that is closed.
        self.free: list[socket.socket] = []
        self.busy: list[socket.socket] = []
        self.model_process: list[socket.socket] = []
        self.last_call = time.monotonic()

    def _fork(
        self, work: Callable[[socket.socket], None], keep: socket.socket | None = None
    ) -> socket.socket:
        ours, its = socket.socketpair()
        if os.fork() == 0:
            try:
                for each in {ours, self.hooks, self.model, *self.free, *self.busy, *self.model_process}:
                    if each is not keep:
                        each.close()
                work(its)
            finally:
                os._exit(0)
        its.close()
        return ours

    def _new_responder(self) -> socket.socket:
        return self._fork(lambda its: responder.main(its, self.serve_hook))

    def _pass_on_call(self) -> None:
        self.last_call = time.monotonic()
        with self.hooks.accept()[0] as connection:
            # The one that worked last has the warmest caches.
            self.busy.append(chosen := self.free.pop() if self.free else self._new_responder())
            with suppress(OSError):  # it was killed just now, and the hook does the work
                socket.send_fds(chosen, [b"."], [connection.fileno()])

    def _hear_from(self, child: socket.socket) -> None:
        """A child speaks when it is free again, and its socket closes when it has ended."""
        for group in (self.free, self.busy, self.model_process):
            if child in group:
                group.remove(child)
        with suppress(OSError):
            if child.recv(1):
                self.free.append(child)
                return
        child.close()

    def _tidy(self) -> None:
        while len(self.free) > _SPARE_RESPONDERS:
            self.free.pop(0).close()
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        Path(self.stem + LATE).unlink(missing_ok=True)

    def _is_wanted(self) -> bool:
        is_current = all(files.stamp(path) == stamp for path, stamp in self.code.items())
        return is_current and time.monotonic() < self.last_call + IDLE_SECONDS

    def run(self) -> None:
        """Serve until the server is idle or outdated, or its socket has been removed."""
        gc.disable()  # a responder collects between calls
        gc.freeze()
        self.free.append(self._new_responder())
        next_look = 0.0
        while os.path.exists(self.stem + HOOKS):
            children = [*self.free, *self.busy, *self.model_process]
            listeners = [self.hooks] if self.model_process else [self.hooks, self.model]
            ready = select.select([*children, *listeners], [], [], _LOOK_SECONDS)[0]
            for child in set(ready).intersection(children):
                self._hear_from(child)
            if self.hooks in ready:
                self._pass_on_call()
            if self.model in ready:
                self.model_process = [self._fork(partial(self.serve_model, self.model), keep=self.model)]
            if time.monotonic() >= next_look:
                next_look = time.monotonic() + _LOOK_SECONDS
                self._tidy()
                if not self._is_wanted():
                    return
