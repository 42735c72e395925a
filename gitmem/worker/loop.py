"""The worker: one per clone, started by a hook, gone when the queue is empty."""

import os
import time
from pathlib import Path

from gitmem import files, journal
from gitmem.git.discovery import find_workspace
from gitmem.jobs import Job, Queue
from gitmem.memory.upkeep import Upkeep
from gitmem.worker.tasks import TASKS, workspace_at
from gitmem.workspace import Workspace

MAX_ATTEMPTS = 5
FIRST_RETRY_SECONDS = 60


def _run(base: Workspace, queue: Queue, job: Job) -> Job | None:
    """Returns the job, with its error, if it failed."""
    queue.take(job)
    failed = None
    try:
        TASKS[job.kind](Upkeep(workspace_at(base, job.root, job.variables)), job.session)
    except Exception as error:
        message = journal.report(base, f"worker {job.kind}", error)
        delay = FIRST_RETRY_SECONDS * 4**job.attempts
        failed = job._replace(attempts=job.attempts + 1, not_before=time.time() + delay, error=message)
        if failed.attempts < MAX_ATTEMPTS:
            queue.put(failed)
    queue.finish(job)
    return failed


def drain(workspace: Workspace) -> list[Job]:
    """Run what is due, and return what failed. The caller holds the worker's lock."""
    queue, failures = Queue(workspace), []
    while due := queue.due():
        failures += [failed for job in due if (failed := _run(workspace, queue, job))]
    return failures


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


def flush(workspace: Workspace) -> list[Job]:
    """Wait for the worker, then do all that is left here, retries included."""
    queue = Queue(workspace)
    with files.locked(queue.worker_lock, wait=3600):
        upkeep = Upkeep(workspace)
        upkeep.refresh()
        for job in queue.jobs():
            queue.put(job._replace(not_before=0))
        queue.add("sweep")
        failures = drain(workspace)
        upkeep.with_index(upkeep.match_store)
        upkeep.save()
        return failures + drain(workspace)
