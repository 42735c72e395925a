"""The server's process that holds the embedding model, once for all clones, and keeps their vectors current.

It answers the questions of `model_calls.py` in threads, so that none waits for the embedding of new turns.
"""

import gc
import select
import socket
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gitmem.adapters.git.discovery import find_workspace
from gitmem.base import files, layout, log
from gitmem.base.errors import BusyError, GitmemError
from gitmem.base.server_socket import Connection
from gitmem.base.workspace import Workspace
from gitmem.features.semantic import model_choice
from gitmem.features.semantic.model_calls import CLOSENESS, LOAD, NEAREST
from gitmem.features.server.lifecycle import is_served
from gitmem.stores.queue.jobs import Queue
from gitmem.stores.reconcile.writer import Writer

if TYPE_CHECKING:
    from gitmem.features.semantic.embedding import Model

_POLL_SECONDS = 0.2
_EMBEDDING_SECONDS = 1.0  # for one clone, before the next has its turn


class _Clone:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.chosen = workspace, model_choice.choice(workspace)
        self.model: Model | None = None
        self._embedded = ""  # the stamps of the index and the vectors, when nothing was left to embed

    @property
    def is_wanted(self) -> bool:
        """False after `flush`, a long pause, or a `reindex` with another model."""
        is_same = self.chosen and self.chosen == model_choice.choice(self.workspace)
        return bool(is_same) and is_served(self.workspace.common_dir)

    def _stamps(self) -> str:
        paths = (self.workspace.state / name for name in (layout.INDEX, layout.VECTORS))
        # A reader may make an empty write-ahead log, so only its size counts.
        return " ".join(
            files.stamp(path) + (files.stamp(f"{path}-wal") or "0").split(":")[0] for path in paths
        )

    def keep_current(self) -> bool:
        """Load the model, and embed some of what is new. Return whether more is left."""
        from gitmem.features.semantic.embedding import embed_for, loaded

        if (stamps := self._stamps()) == self._embedded:
            return False
        try:
            with Queue(self.workspace).undisturbed():
                self.model = self.model or loaded(self.workspace)
                if not embed_for(self.model, Writer(self.workspace), _EMBEDDING_SECONDS):
                    return True
        except BusyError:
            return False
        except Exception as error:
            log.report(self.workspace, "embedding", error)
        self._embedded = stamps
        return False

    def answer(self, kind: str, *arguments: Any) -> object:
        """Return None while the model is not loaded. A failure leaves the caller with keywords."""
        if not (self.model and self.is_wanted):
            return None
        try:
            if kind == NEAREST:
                return [tuple(each) for each in self.model.nearest(*arguments)]
            return self.model.closeness(*arguments) if kind == CLOSENESS else True
        except Exception as error:
            log.report(self.workspace, "semantic search", error)
            self._embedded = ""
            return ()


class _ModelProcess:
    def __init__(self) -> None:
        self.clones: dict[str, _Clone] = {}  # by git folder
        self.has_work = threading.Event()

    def answer(self, connection: Connection) -> None:
        with connection, suppress(OSError, GitmemError):
            common_dir, root, kind, *arguments = connection.receive(seconds=5)
            clone = self.clones.get(common_dir)
            if kind == LOAD and not (clone and clone.is_wanted):
                clone = self.clones[common_dir] = _Clone(find_workspace(Path(root), *arguments))
                self.has_work.set()
            connection.send(clone.answer(kind, *arguments) if clone else None)

    def keep_current(self) -> None:
        while True:
            self.has_work.wait(_POLL_SECONDS)
            self.has_work.clear()
            for common_dir, clone in list(self.clones.items()):
                with suppress(OSError):  # a clone may be moved or deleted at any time
                    if not clone.is_wanted:
                        self.clones.pop(common_dir)
                    elif clone.keep_current():
                        self.has_work.set()


def main(listener: socket.socket, dispatcher: socket.socket) -> None:
    gc.enable()  # the dispatcher does without
    process = _ModelProcess()
    threading.Thread(target=process.keep_current, daemon=True).start()
    while dispatcher not in select.select([listener, dispatcher], [], [])[0]:
        connection = Connection(listener.accept()[0])
        threading.Thread(target=process.answer, args=(connection,), daemon=True).start()
