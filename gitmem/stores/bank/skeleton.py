"""The files of a new bank. Headings and markers are Memory Bank's, so that either tool can read them."""

from gitmem.adapters.git.command import Git
from gitmem.adapters.git.freshness import record_origin
from gitmem.base import files, layout
from gitmem.base.errors import GitmemError
from gitmem.base.layout import BANK
from gitmem.base.workspace import Workspace, Worktree
from gitmem.stores.bank import catalog, chain, merging

_FILES = {
    layout.STATUS: """\
# {project} — Status

**Current phase:** not set
**Focus:** not set
**Blockers:** none

## Active plans

<!-- mb-active-plans -->
<!-- /mb-active-plans -->

## Recently done

<!-- mb-recent-done -->
<!-- /mb-recent-done -->
""",
    layout.CHECKLIST: "# {project} — Checklist\n",
    layout.PROGRESS: "# Progress\n",
    layout.LESSONS: "# Lessons\n",
    f"{layout.NOTES}/.gitkeep": "",
}


def require_plain_folder(worktree: Worktree) -> None:
    if not worktree.in_bank(layout.COPIES) or (worktree.bank.exists() and not worktree.bank.is_dir()):
        raise GitmemError(
            f"{worktree.bank} or its session/ is not a plain folder; move it away and run this again"
        )


def create_bank(workspace: Workspace) -> bool:
    """Create the bank and return True, or return False if there is one, even outside a sparse checkout."""
    worktree = workspace.worktree
    require_plain_folder(worktree)
    if Git(worktree).tracked(BANK):
        return False
    if set(files.names_in(worktree.bank)) - {layout.COPIES}:
        if not (worktree.state / layout.BANK_ORIGIN).exists():
            record_origin(worktree)
        return False
    for name, text in _FILES.items():
        path = worktree.bank / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text.format(project=worktree.root.name), encoding="utf-8", errors="replace")
    merging.add_tracked_attributes(worktree)
    catalog.rebuild(workspace)
    chain.record(worktree, [])
    record_origin(worktree)
    return True
