"""The worker's on-disk queue, and the call that starts a worker."""

import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from gitmem.base import files, layout
from gitmem.base.errors import BusyError
from gitmem.base.workspace import Workspace

_TAKEN = ".taken"
_LEAVING_SECONDS = 2.0


class JobKind(StrEnum):
    """What the worker can be asked to do, in the order that it does it. Queued jobs store these values.

    What loses nothing by waiting, and what waits on a model, comes last. An earlier release fails on a
    kind that it does not know, so new work joins one of these.
    """

    WARM = "warm"  # nothing: only the first release queues it
    ERASE = "erase"  # remove text that has left the store from everything derived from it
    RECONCILE = "refresh"  # take up hand edits, and bring the index up to date
    SWEEP = "sweep"  # look for chats that missed a hook
    CAPTURE = "capture"  # record a chat's new turns
    END = "end"  # close a chat
    LINK = "link"  # link sessions to commits
    QUEUE_SUMMARIES = "catch-up"  # for sessions that never ended
    LEARN = "learn"  # draw facts from what the user said
    CURATE = "curate"  # move candidate facts into Learned
    SUMMARY = "summary"
    NOTES = "notes"  # draw auto-notes from a session
    EMBED = "embed"  # make vectors, sync, import the backlog, or complete old sessions from transcripts


class Job(NamedTuple):
    kind: str  # a JobKind, unless a newer gitmem queued it
    session: str
    root: str
    variables: dict[str, str]  # the session's MB_* settings, never its credentials
    attempts: int = 0
    not_before: float = 0.0
    error: str = ""


class Queue:
    """The queue holds a file per job, named for its work, so that asking twice queues it once."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.folder = workspace.state / layout.QUEUE
        self.worker_lock = workspace.lock_file("worker")
        self._leave_lock = workspace.lock_file("leave")

    def _path(self, kind: str, session: str, suffix: str = ".json") -> Path:
        return self.folder / f"{kind}.{session}{suffix}"

    def add(self, kind: JobKind, session: str = "") -> None:
        self.put(Job(kind, session, str(self.workspace.root), self.workspace.settings.variables))

    def hand_over(self, kind: JobKind, session: str = "") -> None:
        """Queue a job and make sure that a worker is running."""
        self.add(kind, session)
        self.wake()

    def wake_for(self, kind: JobKind) -> None:
        """Make sure that a worker is running, if a job of this kind is queued."""
        if self.find(kind):
            self.wake()

    def is_waiting(self, kind: str, session: str) -> bool:
        return self._path(kind, session).exists()

    def _dismiss_old_worker(self) -> None:
        """Have a worker of the first release leave, which stays for as long as it has its socket."""
        with suppress(FileNotFoundError, NotADirectoryError, BusyError):
            (self.workspace.state / layout.WORKER_SOCKET).unlink()
            with files.locked(self.worker_lock, wait=_LEAVING_SECONDS):
                pass

    def put(self, job: Job) -> None:
        self._dismiss_old_worker()
        files.write_atomic(self._path(job.kind, job.session), json.dumps(job._asdict()))

    def jobs(self) -> list[Job]:
        """Return every unfinished job, also the one that a killed worker had taken."""
        found = []
        for name in files.names_in(self.folder):
            try:
                found.append(Job(**files.read_state(self.folder / name)))
            except TypeError:
                (self.folder / name).unlink(missing_ok=True)
        return found

    def find(self, kind: JobKind) -> Job | None:
        if not any(name.startswith(f"{kind}.") for name in files.names_in(self.folder)):
            return None
        # The queue is read twice, because one reading misses a job that a worker takes at that moment.
        return next((job for job in (*self.jobs(), *self.jobs()) if job.kind == kind), None)

    def due(self) -> list[Job]:
        return [job for job in self.jobs() if job.not_before <= time.time()]

    @contextmanager
    def taken(self, job: Job) -> Iterator[None]:
        """Set the job aside while it runs, so that the same request made meanwhile is a new job."""
        aside = self._path(job.kind, job.session, _TAKEN)
        with suppress(FileNotFoundError):
            self._path(job.kind, job.session).replace(aside)
        own = files.stamp(aside)
        yield
        if files.stamp(aside) == own:  # or else another process has taken that new job, and may yet be killed
            aside.unlink(missing_ok=True)

    @contextmanager
    def without_worker(self) -> Iterator[None]:
        """Wait until the worker has left and the server is not embedding, and keep both from starting."""
        with files.locked(self._leave_lock, wait=3600), files.locked(self.worker_lock, wait=3600):
            yield

    def undisturbed(self) -> AbstractContextManager[None]:
        """Keep `without_worker` waiting, for the server's embedding. Raise BusyError if it came first."""
        return files.locked(self._leave_lock, wait=0)

    def wake(self) -> None:
        """Start a worker unless one is running. It inherits the lock, so there is never a second."""
        with open(files.open_private(self.worker_lock), "rb") as lock:
            if files.try_lock(lock.fileno()):
                self._spawn(lock.fileno())

    def _spawn(self, lock: int) -> None:
        import subprocess

        own = self.workspace.settings.variables
        subprocess.Popen(
            [sys.executable, "-P", "-m", "gitmem", "--worker", str(self.workspace.root), str(lock)],
            cwd=self.workspace.state,
            env={name: value for name, value in os.environ.items() if name not in own},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[lock],
            start_new_session=True,
        )
