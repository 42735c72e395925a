"""Keeping links and fates up to date with the store and with git."""

from collections.abc import Collection, Iterator
from contextlib import suppress

from gitmem.adapters.git.discovery import head_of
from gitmem.adapters.git.history import History
from gitmem.base import files, layout, log
from gitmem.base.cache import discard
from gitmem.base.errors import BusyError, DamagedError
from gitmem.stores.index.index import COMPLETE
from gitmem.stores.links import intake, matching
from gitmem.stores.links.database import Links
from gitmem.stores.links.fates import Fates
from gitmem.stores.links.work import Work, work_of
from gitmem.stores.reconcile.writer import Upkeep


def _works(upkeep: Upkeep, keys: list[str]) -> Iterator[Work]:
    for key in keys:
        session = upkeep.read(key)
        yield work_of(session) if session else Work(key)


def _update(upkeep: Upkeep, everywhere: bool, blamed: Collection[str]) -> None:
    workspace, unlinked = upkeep.workspace, upkeep.store.unlinked
    history = History(workspace.worktree)
    worktrees = [copies.worktree for copies in upkeep.copies.values()]
    heads = {worktree.name: head_of(worktree) for worktree in worktrees}
    marks = unlinked.stamps()
    with Links(workspace) as links, links.writing():
        keys = list(marks) if links.get(COMPLETE) else [*upkeep.store.all_keys(), *upkeep.team.all_keys()]
        before = {key: links.of_session(key) for key in keys}
        commits = intake.take_sessions(links, _works(upkeep, keys))
        tips = history.branch_tips() | set(filter(None, heads.values()))
        cut_off = files.read_or_empty(workspace.common_dir / "shallow").split()
        commits |= intake.take_commits(links, history, tips, cut_off)
        commits |= intake.take_printed(links, history, keys, cut_off)
        commits |= intake.take_unread(links, history, blamed, cut_off) if blamed else set()
        relinked = set()
        for session in matching.relink(links, history, commits):
            links.db.execute("DELETE FROM fates WHERE session = ?", (session,))
            relinked.add(links.key_of(session))
        for worktree in worktrees if everywhere else [workspace.worktree]:
            Fates(links, history, worktree.name, heads[worktree.name]).update()
        # Commit messages are searched as part of their session.
        changed = [key for key in {*before, *relinked} if before.get(key) != links.of_session(key)]
        for key in changed:
            upkeep.store.stale.add(key)
        links.set(COMPLETE, "yes")
    unlinked.discard_unchanged(marks)
    upkeep.settle(changed)


def update_links(
    upkeep: Upkeep, everywhere: bool = False, wait: float = 3600, blamed: Collection[str] = ()
) -> None:
    """With the fates of this worktree, or of all. What has not changed costs nothing."""
    workspace = upkeep.workspace
    with files.locked(workspace.lock_file("links"), wait):
        workspace.lock_file("links").touch()
        try:
            _update(upkeep, everywhere, blamed)
        except DamagedError as error:
            log.report(workspace, "links", f"{str(error).partition(';')[0]}, and was rebuilt")
            discard(workspace.state / layout.LINKS)
            _update(upkeep, everywhere, blamed)


def link_and_mirror(upkeep: Upkeep, _: str = "") -> None:
    from gitmem.features.provenance.notes_mirror import has_mirror, rebuild_mirror

    update_links(upkeep, everywhere=True)
    if has_mirror(upkeep.workspace):
        rebuild_mirror(upkeep)


def update_if_free(upkeep: Upkeep) -> None:
    """For a command that can do without fates, rather than wait for the worker."""
    with suppress(BusyError):
        update_links(upkeep, wait=0.5)
