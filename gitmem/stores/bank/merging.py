"""Making git merge the bank's shared files without conflicts."""

from gitmem.adapters.git.config import add_lines, remove_lines, remove_section, set_config
from gitmem.adapters.git.hook_files import command
from gitmem.base import layout
from gitmem.base.layout import BANK
from gitmem.base.workspace import Workspace, Worktree
from gitmem.stores.bank.textfile import TextFile

# Git's own merge=union folds the lines that two entries share; --diff3 keeps each entry whole.
# Our index.json fits the merged progress.md, whose entries from our side come first.
# If gitmem is uninstalled, gitmem-blocks still does git's usual merge.
_DRIVERS = {
    "gitmem-entries": "git merge-file --union --diff3 %A %O %B",
    "gitmem-ours": "true",
    "gitmem-blocks": "{} %O %A %B; git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B",
}
_ATTRIBUTES = [
    f"/{BANK}/{layout.PROGRESS} merge=gitmem-entries",
    f"/{BANK}/{layout.PROGRESS_ARCHIVE} merge=gitmem-entries",
    f"/{BANK}/{layout.CATALOG} merge=gitmem-ours",
    *(f"/{BANK}/{name} merge=gitmem-blocks" for name in (layout.STATUS, layout.CHECKLIST, layout.ROADMAP)),
]


def add_tracked_attributes(worktree: Worktree) -> None:
    """Give a bank the one rule that works without drivers. The clone's own attributes outrank it."""
    file = TextFile(worktree, layout.ATTRIBUTES)
    if not file.exists:
        file.append([f"/{layout.PROGRESS} merge=union"])
        file.save()


def install_drivers(workspace: Workspace) -> bool:
    aligning = command("merge").replace("%", "%%").removesuffix(" || :")
    for name, driver in _DRIVERS.items():
        set_config(workspace.worktree, f"merge.{name}.driver", driver.format(aligning))
    return add_lines(workspace.common_dir / "info/attributes", _ATTRIBUTES)


def remove_drivers(workspace: Workspace) -> bool:
    for name in _DRIVERS:
        remove_section(workspace.worktree, f"merge.{name}")
    return remove_lines(workspace.common_dir / "info/attributes", _ATTRIBUTES)
