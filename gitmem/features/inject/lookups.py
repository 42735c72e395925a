"""Reading the index from a hook, which must be quick and may quote nothing that was since edited away."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from gitmem.base import files, finishing, layout
from gitmem.base.errors import BusyError, DamagedError, GitmemError
from gitmem.base.records import Entry, Hit
from gitmem.base.workspace import Workspace
from gitmem.stores.bank.searched import searched_stamps
from gitmem.stores.index.index import COMPLETE, Index, focus_flag, notes_flag, stamp_flag, state_of
from gitmem.stores.queue.jobs import JobKind, Queue
from gitmem.stores.reconcile.unchanged import is_unchanged

T = TypeVar("T")


def _ask_worker(workspace: Workspace, kind: JobKind) -> None:
    if workspace.settings.captures:
        Queue(workspace).hand_over(kind)


def with_known_fates(workspace: Workspace, hits: list[Hit]) -> list[Hit]:
    from gitmem.features.provenance.fates import with_fates

    hits, current = with_fates(workspace, hits) if hits else (hits, True)
    if not current:
        _ask_worker(workspace, JobKind.LINK)
    return hits


def current_focus(workspace: Workspace, index: Index) -> str:
    """Return what status.md says of the work in hand: from the index, unless the file has changed since."""
    here, stamp = workspace.worktree.name, files.stamp(workspace.worktree.bank / layout.STATUS)
    if stamp == index.get(stamp_flag(here, layout.STATUS)):
        return index.get(focus_flag(here)) or ""
    if stamp:
        from gitmem.stores.bank.focus import read_focus

        with suppress(GitmemError, OSError):  # the worker reports a file that cannot be read
            return read_focus(workspace)
    return ""


def _in_new_index(workspace: Workspace, read: Callable[[Index], T]) -> T:
    """Start a new index with the latest sessions, and read it. The worker adds the rest.

    It is read while still open, since an earlier release's worker may at once replace it in turn.
    """
    from gitmem.stores.reconcile.writer import Writer

    return Writer(workspace, hurried=True).with_index(read)


def current_items(
    workspace: Workspace, look_up: Callable[[Index], list[T]], entry_of: Callable[[T], Entry]
) -> list[T]:
    """Return what `look_up` finds, once any hand edit to those very files is taken up."""

    def found_and_current(index: Index) -> tuple[list[T], list[T]]:
        stamps = searched_stamps(workspace.worktree)
        indexed = index.get(notes_flag(workspace.worktree.name)) or state_of({})
        if not index.get(COMPLETE) or indexed != state_of(stamps):
            _ask_worker(workspace, JobKind.RECONCILE)
        revision, found = index.revision(), look_up(index)
        unchanged = {each.id for each in map(entry_of, found) if is_unchanged(workspace, index, each)}
        if index.revision() != revision:
            found = look_up(index)  # the worker may have just taken up an edit of what was found
        return found, [item for item in found if entry_of(item).id in unchanged]

    finishing.wait(workspace.state, finishing.HOOK_SECONDS)
    for may_refresh in (workspace.settings.captures, False):
        try:
            if not (workspace.state / layout.INDEX).exists():
                raise DamagedError("the search index is missing; it is being rebuilt")
            with Index(workspace.state / layout.INDEX, finishing.HOOK_SECONDS, read_only=True) as index:
                if index.in_memory and may_refresh:  # it is another release's
                    found, current = _in_new_index(workspace, found_and_current)
                else:
                    found, current = found_and_current(index)
        except DamagedError:
            _ask_worker(workspace, JobKind.RECONCILE)
            raise
        if len(current) == len(found) or not may_refresh:
            break
        from gitmem.stores.reconcile.reconciling import reconcile_entries
        from gitmem.stores.reconcile.writer import Writer

        try:
            reconcile_entries(Writer(workspace, hurried=True), [entry_of(item) for item in found])
        except BusyError:  # another chat is saving its turn. What is current can still be told
            break
    return current
