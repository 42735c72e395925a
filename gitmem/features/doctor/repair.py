"""`doctor --fix`: the repairs that can lose nothing. Each yields a line for what it changed."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from gitmem.adapters.git import broken_refs
from gitmem.adapters.git.command import Git
from gitmem.adapters.git.config import local_config
from gitmem.adapters.git.discovery import worktrees
from gitmem.base import cache, files, layout, server_socket
from gitmem.base.errors import GitmemError
from gitmem.base.paths import abbreviate_home, data_home
from gitmem.base.text import count
from gitmem.base.workspace import Workspace
from gitmem.features.forget.pending import reconcile_and_erase
from gitmem.features.install import clients, git_hooks
from gitmem.features.provenance import linking
from gitmem.features.worker import loop
from gitmem.stores.bank.merging import install_drivers
from gitmem.stores.queue.jobs import JobKind, Queue
from gitmem.stores.reconcile import restoring
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions import leftovers, snapshot
from gitmem.stores.sessions.copies import IN_GIT

_FOR_OTHERS = 0o077


def _tree(top: Path) -> Iterator[Path]:
    if not top.is_symlink():
        for folder, _, names in os.walk(top):
            yield from (Path(folder, name) for name in ("", *names))


def _too_open(workspace: Workspace) -> dict[Path, int]:
    """Return the mode of each private path that others can access, except symlinks and tracked files."""
    tops = (workspace.state, data_home() / layout.MEMORIES, (data_home() / layout.TOMBSTONES).parent)
    paths = {path for top in tops for path in _tree(top)}
    for worktree in worktrees(workspace).values():
        paths.update(_tree(worktree.state))
        if folder := worktree.in_bank(layout.COPIES):
            tracked = [worktree.root / name for name in Git(worktree).tracked(IN_GIT)]
            paths |= set(_tree(folder)) - {each for path in tracked for each in (path, *path.parents)}
    modes = {}
    for path in paths:
        with suppress(FileNotFoundError):
            modes[path] = path.lstat().st_mode
    return {path: mode for path, mode in modes.items() if mode & _FOR_OTHERS and not stat.S_ISLNK(mode)}


def _damaged_caches(workspace: Workspace) -> list[Path]:
    paths = [workspace.state / name for name in (layout.INDEX, layout.LINKS, layout.VECTORS)]
    return [path for path in paths if cache.is_damaged(path)]


def findings(workspace: Workspace) -> Iterator[str]:
    """Yield the faults that `repair` would mend and that no other check of `doctor` reports."""
    for path in _damaged_caches(workspace):
        yield f"{abbreviate_home(path)} is damaged"
    for path in leftovers.abandoned([*leftovers.drafts(workspace), *leftovers.ref_locks(workspace)]):
        yield f"a killed process left {abbreviate_home(path)}"
    if too_open := _too_open(workspace):
        yield f"others have access to {count(len(too_open), 'private path')}"


def _clear_leftovers(workspace: Workspace) -> Iterator[str]:
    removed = leftovers.clear(workspace)
    socket = workspace.state / layout.WORKER_SOCKET
    if files.stamp(socket) and not server_socket.is_listening(str(socket)):
        with Queue(workspace).without_worker():
            socket.unlink(missing_ok=True)
        removed.append(socket)
    for path in removed:
        yield f"Removed {abbreviate_home(path)}, which a killed process left"


def _mend_refs(workspace: Workspace) -> Iterator[str]:
    for ref in broken_refs.broken_under(workspace, layout.REFS):
        if ref == layout.LOCAL_REF:
            snapshot.save(Writer(workspace).workspace)  # a Writer first recovers what it can of a lost store
            yield f"Saved {ref} again, because it had lost objects"
        else:
            broken_refs.delete(workspace, ref)
            yield f"Removed {ref}, which had lost objects; `git mem sync` brings it back"


def rebuild_indexes(writer: Writer, discarded: list[Path]) -> None:
    """Delete the `discarded` caches, then bring the search index and the links up to date."""
    if discarded:
        with writer.queue.without_worker():
            for path in discarded:
                cache.discard(path)
    reconcile_and_erase(writer)
    writer.with_index(writer.fill_index)
    linking.update_links(writer)


def _rebuild_caches(workspace: Workspace) -> Iterator[str]:
    if not (damaged := _damaged_caches(workspace)):
        return
    writer = Writer(workspace)
    rebuild_indexes(writer, damaged)
    if workspace.state / layout.VECTORS in damaged:
        writer.queue.add(JobKind.EMBED)
    for path in damaged:
        yield f"Replaced the damaged {abbreviate_home(path)}"


def _write_copies(workspace: Workspace) -> Iterator[str]:
    if written := restoring.write_missing_copies(Writer(workspace)):
        yield f"Wrote {count(written, 'missing file')} in {layout.COPIES}/"


def _retry_jobs(workspace: Workspace) -> Iterator[str]:
    for job in loop.retry_without_model(workspace):
        yield f"Finished the job {job.kind} {job.session}".strip()


def _close_modes(workspace: Workspace) -> Iterator[str]:
    too_open = _too_open(workspace)
    for path, mode in too_open.items():
        with suppress(FileNotFoundError):
            path.chmod(stat.S_IMODE(mode) & ~_FOR_OTHERS)
    if too_open:
        yield f"Closed {count(len(too_open), 'private path')} to other users"


def _install_drivers(workspace: Workspace) -> Iterator[str]:
    if workspace.worktree.bankless:
        return
    before = local_config(workspace.worktree, "merge.gitmem-")
    if install_drivers(workspace) or local_config(workspace.worktree, "merge.gitmem-") != before:
        yield "Installed the merge drivers"


def repair(workspace: Workspace, failed: Callable[[str], None]) -> Iterator[str]:
    """Run every repair, and yield what each changed. An error goes to `failed`, and the rest still run."""
    workspace.settings.require_writing()
    steps: list[Callable[[Workspace], Iterator[str]]]
    steps = [_clear_leftovers, _mend_refs, _rebuild_caches, _close_modes]
    if workspace.enabled:  # what `uninstall` took away is not missing
        steps += [_write_copies, _retry_jobs, _install_drivers, git_hooks.install, clients.reconnect]
    for step in steps:
        try:
            yield from step(workspace)
        except (GitmemError, OSError) as error:
            failed(str(error))
