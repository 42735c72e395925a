"""Carrying out a pending erasure at once. Whatever drops text from the store queues an ERASE job first."""

from gitmem.base import log
from gitmem.base.errors import GitmemError
from gitmem.base.workspace import Workspace
from gitmem.stores.queue.jobs import JobKind, Queue
from gitmem.stores.reconcile.reconciling import reconcile
from gitmem.stores.reconcile.writer import Writer


def reconcile_and_erase(writer: Writer, quick: bool = False) -> None:
    """Take up hand edits, then run the ERASE job if there is one. If that fails, the worker tries again."""
    # This comes first, or the index would keep the text that is to go.
    reconcile(writer, quick and not writer.queue.find(JobKind.ERASE))
    if not (job := writer.queue.find(JobKind.ERASE)):
        return
    from gitmem.features.forget.derived_text import erase  # slow to load, and seldom needed

    with writer.queue.taken(job):
        try:
            erase(writer)
        except (GitmemError, OSError) as error:
            log.report(writer.workspace, "erasing removed text", error)
            writer.queue.hand_over(JobKind.ERASE)


def finish_erasure(workspace: Workspace) -> None:
    if workspace.settings.may_write and workspace.is_writable and Queue(workspace).find(JobKind.ERASE):
        reconciled(workspace)


def reconciled(workspace: Workspace, quick: bool = False) -> Writer:
    writer = Writer(workspace)
    reconcile_and_erase(writer, quick)
    return writer
