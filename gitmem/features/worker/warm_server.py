"""The worker once `reindex` has run: it keeps the model loaded, and answers ahead of its queue."""

import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from gitmem.base import files, layout, log, worker_socket
from gitmem.base.records import Meaning
from gitmem.base.workspace import Workspace
from gitmem.features.semantic import model_choice
from gitmem.stores.queue.jobs import Queue
from gitmem.stores.reconcile.writer import Writer

T = TypeVar("T")

IDLE_SECONDS = 15 * 60
_POLL_SECONDS = 0.2
_EMBEDDING_SECONDS = 1.0  # between two looks at the queue
_CALL_SECONDS = 5.0

# Serves a hook's request. It passes its answer to the last argument, which tells whether that arrived.
HookServer = Callable[[Workspace, Meaning, tuple[object, ...], Callable[[str], bool]], None]


class WarmServer:
    def __init__(self, workspace: Workspace, serve_hook: HookServer) -> None:
        self.workspace, self.serve_hook, self.queue = workspace, serve_hook, Queue(workspace)
        self.path = workspace.state / layout.WORKER_SOCKET
        self.meaning: Meaning | None = None
        self.chosen: model_choice.Choice | None = None
        self.last_call, self._embedded = 0.0, ""

    def start(self, writer: Writer, _: str) -> None:
        self.last_call = time.monotonic()
        if self.meaning or model_choice.why_off(writer.workspace) or self.queue.worker_must_leave():
            return
        from gitmem.features.semantic.embedding import loaded

        self.workspace, self.chosen = writer.workspace, model_choice.choice(writer.workspace)
        model = loaded(self.workspace)
        self.meaning = Meaning(self._guarded(model.nearest, list), self._guarded(model.closeness, dict))
        self.path.unlink(missing_ok=True)
        listener = socket.socket(socket.AF_UNIX)
        worker_socket.at_address(self.workspace.state, listener.bind)
        self.path.chmod(files.PRIVATE_FILE)
        listener.listen(64)
        threading.Thread(target=self._accept, args=(listener,), daemon=True).start()

    def _accept(self, listener: socket.socket) -> None:
        while True:
            threading.Thread(target=self._answer, args=(listener.accept()[0],), daemon=True).start()

    def _answer(self, connection: socket.socket) -> None:
        self.last_call = time.monotonic()
        deadline = self.last_call + _CALL_SECONDS

        def deliver(answer: str) -> bool:
            with suppress(OSError):
                worker_socket.send(connection, answer)
                return bool(answer) and worker_socket.receive(connection, deadline) == "received"
            return False

        with connection, suppress(ConnectionError, TimeoutError):
            request = worker_socket.receive(connection, deadline)
            if not (meaning := self.meaning):
                return  # the worker is leaving, and the caller does without it
            assert isinstance(request, tuple)
            if request[0] == "nearest":
                worker_socket.send(connection, [tuple(each) for each in meaning.nearest(request[1])])
            else:
                self.serve_hook(self.workspace, meaning, request[1:], deliver)

    def _guarded(self, ask: Callable[..., T], nothing: Callable[[], T]) -> Callable[..., T]:
        """Wrap a question to the model, so that a failure is logged and leaves the caller with keywords."""

        def guarded(*arguments: object) -> T:
            try:
                return ask(*arguments)
            except Exception as error:
                log.report(self.workspace, "semantic search", error)
                self._embedded = ""
                return nothing()

        return guarded

    def _keep_current(self) -> None:
        from gitmem.features.semantic.embedding import embed_new

        index = self.workspace.state / layout.INDEX
        if (stamp := files.stamp(index) + files.stamp(f"{index}-wal").partition(":")[0]) == self._embedded:
            time.sleep(_POLL_SECONDS)
            return
        try:
            if embed_new(Writer(self.workspace), _EMBEDDING_SECONDS):
                self._embedded = stamp
        except Exception as error:
            log.report(self.workspace, "embedding", error)
            self._embedded = stamp

    def wait_for_work(self) -> bool:
        """Return True once a job is due, and False when it is time to leave."""
        while self.meaning and self.path.exists() and time.monotonic() < self.last_call + IDLE_SECONDS:
            if self.queue.worker_must_leave() or model_choice.choice(self.workspace) != self.chosen:
                break
            if self.queue.due():
                return True
            self._keep_current()
        if self.meaning:
            self.path.unlink(missing_ok=True)
            self.meaning = None
        return False
