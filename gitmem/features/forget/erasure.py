"""Carrying out a pending erasure at once. Whatever drops text from the store queues an ERASE job first."""

from gitmem.base import log
from gitmem.base.errors import GitmemError
from gitmem.base.workspace import Workspace
from gitmem.stores.queue.jobs import JobKind, Queue
from gitmem.stores.reconcile.reconciling import reconcile
from gitmem.stores.reconcile.writer import Writer


def finish_erasure(workspace: Workspace) -> None:
    """Run the ERASE job, if there is one. If it fails, the worker tries again."""
    queue = Queue(workspace)
    if not (workspace.is_writable and (job := queue.find(JobKind.ERASE))):
        return
    from gitmem.features.forget.derived_text import erase  # slow to load, and seldom needed

    with queue.taken(job):
        try:
            erase(Writer(workspace))
        except (GitmemError, OSError) as error:
            log.report(workspace, "erasing removed text", error)
            queue.hand_over(JobKind.ERASE)


def reconcile_and_erase(writer: Writer) -> None:
    """Take up hand edits, and erase the text that they removed. Every command does this first."""
    reconcile(writer)
    finish_erasure(writer.workspace)


def reconciled(workspace: Workspace) -> Writer:
    writer = Writer(workspace)
    reconcile_and_erase(writer)
    return writer
