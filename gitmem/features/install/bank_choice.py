"""Whether a clone has a bank: `init --no-bank`, `init --bank`, and going from one to the other."""

from collections.abc import Iterator
from contextlib import suppress

from gitmem.adapters.git.command import Git
from gitmem.adapters.git.config import remove_lines, set_config
from gitmem.adapters.git.discovery import worktrees
from gitmem.base import files, layout
from gitmem.base.errors import GitmemError, UsageError
from gitmem.base.layout import BANK
from gitmem.base.text import count
from gitmem.base.workspace import BANK_KEY, Workspace
from gitmem.features.install import clients
from gitmem.stores.bank.merging import remove_drivers
from gitmem.stores.bank.skeleton import require_plain_folder
from gitmem.stores.queue.jobs import Queue
from gitmem.stores.reconcile.reconciling import reconcile
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions.copies import IN_GIT, Copies
from gitmem.stores.sessions.store import Store


def _viewed(workspace: Workspace, bankless: bool) -> Workspace:
    return workspace._replace(worktree=workspace.worktree._replace(bankless=bankless))


def choose(workspace: Workspace, no_bank: bool | None, flags_for_work_tree: list[str]) -> Workspace:
    """Return the workspace as `init` is to leave it. If `no_bank` is None, the earlier choice holds."""
    bankless = workspace.worktree.bankless if no_bank is None else no_bank
    if bankless and flags_for_work_tree:
        cause = f"{flags_for_work_tree[0]} puts files in the work tree"
        if no_bank is None:
            raise GitmemError(f"{cause}, and this clone was set up with --no-bank; add --bank to allow that")
        raise UsageError(f"{cause}, which --no-bank rules out; give only one of them")
    return _viewed(workspace, bankless)


def apply(before: Workspace, chosen: Workspace) -> Iterator[str]:
    """Record the choice, and take the editable copies from where they were. This finishes a killed run."""
    bankless = chosen.worktree.bankless
    former, is_change = _viewed(chosen, not bankless), before.worktree.bankless != bankless
    if not bankless:
        require_plain_folder(chosen.worktree)
    if not before.set_up:
        if is_change:
            yield _record(chosen)
    elif is_change or _marked_folders(former):
        with Queue(chosen).without_worker():
            _take_last_edits(former)
            _mark_all_stale(chosen)  # each gets its source in the index, and its file if there is a bank
            if is_change:
                yield _record(chosen)
            if bankless:
                yield from _leave_work_trees(former)
            removed = _remove_copies(former)
            if bankless and removed:
                yield f"Took {count(removed, 'session file')} out of {IN_GIT}/; the sessions are kept"
        if not bankless and (written := _write_copies(chosen)):
            yield f"Wrote {count(written, 'session file')} in {IN_GIT}/"


def _record(chosen: Workspace) -> str:
    set_config(chosen.worktree, BANK_KEY, "false" if chosen.worktree.bankless else "true")
    if chosen.worktree.bankless:
        return f"Chose no bank, so gitmem puts nothing in the work tree (git config {BANK_KEY})"
    return f"Switched the bank on in this clone (git config {BANK_KEY})"


def _marked_folders(workspace: Workspace) -> list[Copies]:
    """Return the folders into which gitmem has written editable copies."""
    folders = (Copies(worktree, Store(workspace)) for worktree in worktrees(workspace).values())
    return [copies for copies in folders if copies.manifest.has_marker]


def _take_last_edits(former: Workspace) -> None:
    Writer(former).take_hand_edits()
    for copies in _marked_folders(former):
        for key in copies.unreadable():
            names = ", ".join(str(copies.folder / name) for name in copies.manifest.entries_of(key))
            raise GitmemError(f"your edit to {names} would be lost; save it as UTF-8, and run this again")


def _mark_all_stale(workspace: Workspace) -> None:
    store = Store(workspace)
    for key in (*store.all_keys(), *Store(workspace, layout.TEAM).all_keys()):
        store.stale.add(key)


def _leave_work_trees(former: Workspace) -> Iterator[str]:
    if remove_drivers(former):
        yield "Removed the merge drivers"
    for worktree in worktrees(former).values():
        yield from clients.disconnect(former._replace(worktree=worktree))


def _remove_copies(former: Workspace) -> int:
    folders = _marked_folders(former)
    removed = sum(copies.remove_all() for copies in folders)
    for copies in folders:
        with suppress(OSError):  # it stays unless it held only the copies
            copies.worktree.bank.rmdir()
    if not (former.worktree.bankless or any(copies.folder.exists() for copies in folders)):
        remove_lines(former.common_dir / "info/exclude", [f"/{IN_GIT}/"])
    return removed


def _write_copies(workspace: Workspace) -> int:
    writer = Writer(workspace)
    for key in writer.store.all_keys():
        with writer.store.lock(key):
            if (session := writer.load(key)) and session.ledger["home"] not in writer.copies:
                session.ledger["home"] = workspace.worktree.name  # its own worktree is gone
                writer.store.save(session)
    reconcile(writer)
    return sum(
        bool(entry.key) and not copies.is_tracked(name)
        for copies in writer.copies.values()
        for name, entry in copies.manifest.entries().items()
    )


def describe(workspace: Workspace) -> Iterator[str]:
    """Say what doing without a bank means in this clone."""
    if workspace.worktree.bankless:
        yield "No bank: edit sessions in `git mem browse`. `git mem init --bank` adds a bank"
        if files.stamp(workspace.root / BANK):
            is_tracked = Git(workspace.worktree).tracked(BANK)
            advice = "" if is_tracked else ". Git does not track it; delete it if you have no use for it"
            yield f"gitmem neither recalls from {BANK}/ nor writes to it{advice}"
