"""Keeping links and fates up to date with the store and with git."""

from collections.abc import Collection, Iterator
from contextlib import suppress

from gitmem.adapters.git.discovery import head_of
from gitmem.adapters.git.history import History
from gitmem.base import files, layout, log
from gitmem.base.cache import discard
from gitmem.base.errors import BusyError, DamagedError
from gitmem.base.workspace import Workspace
from gitmem.stores.index.index import COMPLETE
from gitmem.stores.links import intake
from gitmem.stores.links.database import Links
from gitmem.stores.links.edits import Intake
from gitmem.stores.links.fates import Fates
from gitmem.stores.links.relinking import relink, sessions_of
from gitmem.stores.links.work import Work, work_of
from gitmem.stores.queue.jobs import JobKind
from gitmem.stores.reconcile.reconciling import index_sessions
from gitmem.stores.reconcile.writer import Writer


def _works(writer: Writer, keys: list[str]) -> Iterator[Work]:
    for key in keys:
        session = writer.load_any(key)
        yield work_of(session) if session else Work(key, 0.0, {})


def _update(writer: Writer, everywhere: bool, blamed: Collection[str]) -> None:
    workspace, unlinked = writer.workspace, writer.store.unlinked
    history = History(workspace.worktree)
    worktrees = [copies.worktree for copies in writer.copies.values()]
    heads = {worktree.name: head_of(worktree) for worktree in worktrees}
    marks = unlinked.stamps()
    with Links(workspace) as links, links.writing():
        keys = list(marks) if links.get(COMPLETE) else [*writer.store.all_keys(), *writer.team.all_keys()]
        before = {key: links.of_session(key) for key in keys}
        taken = Intake(links)
        taken.take(_works(writer, keys))
        cut_off = files.read_or_empty(workspace.common_dir / "shallow").split()
        came, went = intake.take_commits(links, history, set(filter(None, heads.values())), cut_off)
        commits = came | intake.concerned_by(links, taken) | intake.unread_among(links, blamed)
        commits |= intake.take_printed(links, history, taken.printed, cut_off)
        sessions = sessions_of(links, went) | relink(links, history, commits, cut_off)
        relinked = set()
        for session in sessions:
            links.db.execute("DELETE FROM fates WHERE session = ?", (session,))
            relinked.add(links.key_of(session))
        for worktree in worktrees if everywhere else [workspace.worktree]:
            Fates(links, history, worktree.name, heads[worktree.name]).update()
        # Commit messages are searched as part of their session.
        changed = [key for key in {*before, *relinked} if before.get(key) != links.of_session(key)]
        for key in changed:
            writer.store.stale.add(key)
        links.set(COMPLETE, "yes")
    unlinked.discard_unchanged(marks)
    if not blamed:  # `why` searches nothing, and the next search indexes what is stale
        index_sessions(writer, changed)


def update_links(
    writer: Writer, everywhere: bool = False, wait: float = 3600, blamed: Collection[str] = ()
) -> None:
    """Update the links, and the fates of this worktree or of all. What has not changed costs nothing."""
    workspace = writer.workspace
    with files.locked(workspace.lock_file("links"), wait):
        workspace.lock_file("links").touch()
        try:
            _update(writer, everywhere, blamed)
        except DamagedError as error:
            log.report(workspace, "links", f"{str(error).partition(';')[0]}, and was rebuilt")
            discard(workspace.state / layout.LINKS)
            _update(writer, everywhere, blamed)


def is_slow_to_finish(workspace: Workspace) -> bool:
    """Tell whether another process is linking, and still is a second later."""
    if not (workspace.is_writable and (lock := workspace.lock_file("links")).exists()):
        return False
    with suppress(BusyError), files.locked(lock, wait=1):
        return False
    return True


def link_and_mirror(writer: Writer, _: str = "", wait: float = 3600) -> None:
    from gitmem.features.provenance.notes_mirror import has_mirror, rebuild_mirror

    update_links(writer, everywhere=True, wait=wait)
    if has_mirror(writer.workspace):
        rebuild_mirror(writer)


def update_if_free(writer: Writer) -> None:
    """Update the links unless the worker is doing so, for a command that can do without fates."""
    job = writer.queue.find(JobKind.LINK) if writer.workspace.settings.captures else None
    with suppress(BusyError):
        if job and not job.error:  # while it is queued, every search would link again
            with writer.queue.taken(job):
                link_and_mirror(writer, wait=0.5)
        else:
            update_links(writer, wait=0.5)
