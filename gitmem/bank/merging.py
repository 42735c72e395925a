"""Making git merge the bank's shared files without conflicts, in this clone."""

from gitmem.bank import catalog
from gitmem.bank.chain import PROGRESS
from gitmem.bank.progress import ARCHIVE
from gitmem.git.config import add_lines, remove_lines, remove_section, set_config
from gitmem.workspace import BANK, Workspace

# Git's own merge=union folds the lines that two entries share; --diff3 keeps each entry whole.
# Our index.json fits the merged progress.md, whose entries from our side come first.
_DRIVERS = {"gitmem-entries": "git merge-file --union --diff3 %A %O %B", "gitmem-ours": "true"}
_ATTRIBUTES = [
    f"/{BANK}/{PROGRESS} merge=gitmem-entries",
    f"/{BANK}/{ARCHIVE} merge=gitmem-entries",
    f"/{BANK}/{catalog.NAME} merge=gitmem-ours",
]


def install_drivers(workspace: Workspace) -> bool:
    for name, command in _DRIVERS.items():
        set_config(workspace.worktree, f"merge.{name}.driver", command)
    return add_lines(workspace.common_dir / "info/attributes", _ATTRIBUTES)


def remove_drivers(workspace: Workspace) -> bool:
    for name in _DRIVERS:
        remove_section(workspace.worktree, f"merge.{name}")
    return remove_lines(workspace.common_dir / "info/attributes", _ATTRIBUTES)
