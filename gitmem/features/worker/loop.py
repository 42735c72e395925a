"""The worker: one per clone, started by a hook, and gone when it has nothing to do."""

import os
import time
from pathlib import Path

from gitmem.adapters.git.discovery import find_workspace
from gitmem.base import files, finishing, log
from gitmem.base.workspace import Workspace
from gitmem.features.server import lifecycle
from gitmem.features.worker.tasks import MODEL_TASKS, TASKS, workspace_at
from gitmem.stores.queue.jobs import Job, JobKind, Queue
from gitmem.stores.reconcile.reconciling import reconcile
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions import snapshot

MAX_ATTEMPTS = 5
FIRST_RETRY_SECONDS = 60


def _run(base: Workspace, queue: Queue, job: Job) -> None:
    with queue.taken(job):
        try:
            TASKS[job.kind](Writer(workspace_at(base, job.root, job.variables)), job.session)
        except Exception as error:
            message = log.report(base, f"worker {job.kind}", error)
            delay = FIRST_RETRY_SECONDS * 4 ** min(job.attempts, MAX_ATTEMPTS)
            failed = job._replace(attempts=job.attempts + 1, not_before=time.time() + delay, error=message)
            # Only model calls are given up: they cost money, and `summarize` can make them later.
            if failed.attempts < MAX_ATTEMPTS or job.kind not in MODEL_TASKS:
                queue.put(failed)


def drain(workspace: Workspace, skipped: tuple[str, ...] = ()) -> None:
    """Run what is due. The caller holds the worker's lock."""
    queue, order = Queue(workspace), {kind.value: place for place, kind in enumerate(JobKind)}
    while due := [job for job in queue.due() if job.kind not in skipped]:
        _run(workspace, queue, min(due, key=lambda job: order.get(job.kind, 0)))


def main(root: str, lock: int) -> None:
    os.set_inheritable(lock, False)
    os.nice(5)
    workspace = find_workspace(Path(root))
    queue = Queue(workspace)
    while True:
        drain(workspace)
        os.close(lock)
        # A hook that queued a job just now saw the lock held, and started nobody.
        if not queue.due() or not files.try_lock(lock := files.open_private(queue.worker_lock)):
            os._exit(0)  # at once: `flush` takes a free lock to mean that the worker is gone


def retry_without_model(workspace: Workspace) -> list[Job]:
    """Run the jobs that failed or were left over, except those that cost money. Returns the finished ones."""
    queue = Queue(workspace)
    if all(job.kind in MODEL_TASKS for job in queue.jobs()):
        return []
    with queue.without_worker():
        waiting = [job for job in queue.jobs() if job.kind not in MODEL_TASKS]
        for job in waiting:
            queue.put(job._replace(not_before=0))
        drain(workspace, skipped=MODEL_TASKS)
        return [job for job in waiting if not queue.is_waiting(job.kind, job.session)]


def flush(workspace: Workspace) -> list[Job]:
    """Let the server go and wait for the worker. Then do all that is left here, earlier failures too.

    Returns the jobs that are left with an error.
    """
    queue = Queue(workspace)
    finishing.wait(workspace.state, finishing.COMMAND_SECONDS)
    lifecycle.release(workspace)
    failed_before = [job for job in queue.jobs() if job.error]
    with queue.without_worker():
        writer = Writer(workspace)
        reconcile(writer)
        for job in queue.jobs():
            if job in failed_before:
                queue.put(job._replace(not_before=0))
        queue.add(JobKind.SWEEP)
        queue.add(JobKind.LINK)
        drain(workspace)
        writer.with_index(writer.fill_index)
        snapshot.save(writer.workspace)
        queue.add(JobKind.EMBED)
        drain(workspace)
        return [job for job in queue.jobs() if job.error]
