"""When the bank counts as stale, and the sentences that say so."""

from gitmem.adapters.git.freshness import Freshness, Probe, in_rebase
from gitmem.base import layout
from gitmem.base.files import names_in
from gitmem.base.settings import DRIFT_WARN_COMMITS, DRIFT_WARN_DIRTY_LINES, NO_MEMORY, NUDGES, Settings
from gitmem.base.text import count
from gitmem.base.workspace import Workspace, Worktree

HOOK_SEARCH = 50  # commits that a hook looks back, unless the threshold is higher


def has_bank(worktree: Worktree) -> bool:
    """Return whether the bank holds more than session/, which capture makes even where there is no bank."""
    return not worktree.bank.is_symlink() and any(name != layout.COPIES for name in names_in(worktree.bank))


def start_probe(workspace: Workspace, index: str | None = None) -> Probe | None:
    """Start measuring the bank's freshness, or return None where a hook should not warn."""
    worktree, settings = workspace.worktree, workspace.settings
    if settings[NO_MEMORY] or not settings[NUDGES] or not has_bank(worktree) or in_rebase(worktree):
        return None
    return Probe(worktree, max(HOOK_SEARCH, settings[DRIFT_WARN_COMMITS]), index)


def _is_too_dirty(freshness: Freshness, settings: Settings) -> bool:
    return max(freshness.dirty - freshness.from_init, 0) >= settings[DRIFT_WARN_DIRTY_LINES]


def is_stale(freshness: Freshness, settings: Settings) -> bool:
    far_behind = freshness.behind >= settings[DRIFT_WARN_COMMITS]
    return far_behind or _is_too_dirty(freshness, settings)


def describe(freshness: Freshness, settings: Settings) -> str:
    behind = f"{'at least ' if freshness.capped else ''}{count(freshness.behind, 'commit')}"
    facts = f"{behind} behind the code, with {count(freshness.dirty, 'uncommitted line')}"
    return f"The bank is {'stale' if is_stale(freshness, settings) else 'fresh'}: {facts}."


def remedy(freshness: Freshness, settings: Settings) -> str:
    """Return what would make a stale bank fresh. It is no order, because an agent may be the reader."""
    if _is_too_dirty(freshness, settings):
        return f"A commit of {layout.BANK}/ makes it fresh."
    return "`git mem update` and a commit make it fresh."
