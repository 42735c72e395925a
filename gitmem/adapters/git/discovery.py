"""Start-up look-ups. Every hook makes them, so they use the git CLI and not even `subprocess`."""

import os
from collections.abc import Mapping
from pathlib import Path

from gitmem.adapters.git.startup import CONFIG, RepositoryLookup, Running
from gitmem.base import layout
from gitmem.base.files import names_in, read_or_empty, write_atomic
from gitmem.base.settings import Settings
from gitmem.base.workspace import ENABLED_KEY, PROJECT_KEY, Location, Workspace, Worktree


def _config(lookup: Running) -> dict[str, str]:
    fields = lookup.result()[1].split("\0")
    config = {}
    for scope, pair in zip(fields[::2], fields[1::2], strict=False):
        key, has_value, value = pair.partition("\n")
        # Only `init` in this clone switches capture on, and the other two name one clone.
        if key not in (ENABLED_KEY, PROJECT_KEY, "gitmem.family") or scope == "local":
            config[key] = value if has_value else "true"
    return config


def read_settings() -> Settings:
    """The settings here, inside a repository or not."""
    return Settings(os.environ, _config(Running(None, CONFIG)))


def find_location(
    folder: Path | RepositoryLookup | None = None, variables: Mapping[str, str] = os.environ
) -> Location:
    """What is around a folder; without one, around the current folder as git itself sees it."""
    asked = (
        folder if isinstance(folder, RepositoryLookup) else RepositoryLookup(str(folder) if folder else None)
    )
    (code, said), settings = asked.places.result(), Settings(variables, _config(asked.config))
    lines = said.rstrip("\n").split("\n")
    if code not in (0, 1):  # 1 is for an unborn branch
        return Location(
            Path(asked.folder or "").resolve(), settings, why_not=lines[0].removeprefix("fatal: ")
        )
    head = "" if code else lines.pop()
    root, git_dir, common_dir = map(Path, lines[-3:])  # git has resolved their symlinks
    worktree = Worktree(os.path.relpath(git_dir, common_dir), root, git_dir)
    return Location.of(Workspace(worktree, common_dir, settings, head))


def find_workspace(folder: Path | None = None, variables: Mapping[str, str] = os.environ) -> Workspace:
    return find_location(folder, variables).require_workspace()


def head_of(worktree: Worktree) -> str:
    """Empty on an unborn branch."""
    code, commit = Running(str(worktree.root), ("rev-parse", "-q", "--verify", "HEAD")).result()
    return "" if code else commit.split()[-1]


def at_head(workspace: Workspace) -> Workspace:
    return workspace._replace(head=head_of(workspace.worktree))


def _points_to(link: Path, git_dir: Path) -> bool:
    back = read_or_empty(link).strip().removeprefix("gitdir: ") if link.is_file() else ""
    return bool(back) and (link.parent / back).resolve() == git_dir


def record_main_worktree(workspace: Workspace) -> None:
    """Leave a note of where the main worktree is. Git does not list one whose git folder is elsewhere."""
    note = workspace.state / layout.MAIN_WORKTREE
    distant = workspace.worktree.name == "." and workspace.common_dir.name != ".git"
    if distant and Path(read_or_empty(note)) != workspace.root and workspace.state.is_dir():
        write_atomic(note, os.fsencode(workspace.root))


def _distant_main_worktree(workspace: Workspace) -> dict[str, Path]:
    root = Path(read_or_empty(workspace.state / layout.MAIN_WORKTREE))
    return {".": root} if root.is_absolute() and _points_to(root / ".git", workspace.common_dir) else {}


def worktrees(workspace: Workspace) -> dict[str, Worktree]:
    """The clone's worktrees that exist now, by name."""
    common = workspace.common_dir
    roots = {".": common.parent} if common.name == ".git" else _distant_main_worktree(workspace)
    for name in names_in(common / "worktrees"):
        git_dir = common / "worktrees" / name
        link = (git_dir / read_or_empty(git_dir / "gitdir").strip()).resolve()
        # A copied clone still lists the original's worktrees; those do not point back here.
        if _points_to(link, git_dir):
            roots[f"worktrees/{name}"] = link.parent
    found = {name: Worktree(name, root, common / name) for name, root in roots.items()}
    return found | {workspace.worktree.name: workspace.worktree}
