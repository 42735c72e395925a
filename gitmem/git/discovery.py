"""Start-up look-ups. Every hook makes them, so they use the git CLI and not even `subprocess`."""

import os
from collections.abc import Mapping
from pathlib import Path

from gitmem.errors import GitError
from gitmem.files import names_in, read_or_empty
from gitmem.settings import Settings
from gitmem.workspace import ENABLED_KEY, PROJECT_KEY, Place, Workspace, Worktree

# Git sets these for its own hooks; they would point a look-up elsewhere at the hook's repository.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_PLACES = ("rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir")
_CONFIG = ("config", "-z", "--show-scope", "--get-regexp", r"^(gitmem\..*|user\.name)$")


def neutral_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}


class _Lookup:
    """A git command that runs while the next one starts."""

    def __init__(self, folder: Path | None, arguments: tuple[str, ...]) -> None:
        self.output, sink = os.pipe()
        try:
            self.process = os.posix_spawnp(
                "git",
                ["git", "-C", str(folder or "."), *arguments],
                neutral_environment() if folder else os.environ,
                file_actions=[(os.POSIX_SPAWN_DUP2, sink, 1), (os.POSIX_SPAWN_DUP2, sink, 2)],
            )
        except FileNotFoundError:
            raise GitError("git is not on PATH; install git 2.39 or newer") from None
        finally:
            os.close(sink)

    def result(self) -> tuple[bool, str]:
        with open(self.output, "rb") as stream:
            text = os.fsdecode(stream.read())
        return os.waitpid(self.process, 0)[1] == 0, text


def _config(lookup: _Lookup) -> dict[str, str]:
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
    return Settings(os.environ, _config(_Lookup(None, _CONFIG)))


def find_place(folder: Path | None = None, variables: Mapping[str, str] = os.environ) -> Place:
    """What is around a folder; without one, around the current folder as git itself sees it."""
    places, config = _Lookup(folder, _PLACES), _Lookup(folder, _CONFIG)
    (found, said), settings = places.result(), Settings(variables, _config(config))
    if not found:
        reason = said.strip().split("\n")[0].removeprefix("fatal: ")
        return Place((folder or Path()).resolve(), settings, why_not=reason)
    root, git_dir, common_dir = (Path(line).resolve() for line in said.rstrip("\n").split("\n")[-3:])
    worktree = Worktree(os.path.relpath(git_dir, common_dir), root, git_dir)
    return Place.of(Workspace(worktree, common_dir, settings))


def find_workspace(folder: Path | None = None, variables: Mapping[str, str] = os.environ) -> Workspace:
    return find_place(folder, variables).require_workspace()


def head_of(worktree: Worktree) -> str:
    """Empty on an unborn branch."""
    found, commit = _Lookup(worktree.root, ("rev-parse", "-q", "--verify", "HEAD")).result()
    return commit.split()[-1] if found else ""


def worktrees(workspace: Workspace) -> dict[str, Worktree]:
    """The clone's worktrees that exist now, by name."""
    common = workspace.common_dir
    roots = {".": common.parent} if common.name == ".git" else {}
    for name in names_in(common / "worktrees"):
        git_dir = common / "worktrees" / name
        link = (git_dir / read_or_empty(git_dir / "gitdir").strip()).resolve()
        back = read_or_empty(link).strip().removeprefix("gitdir: ") if link.is_file() else ""
        # A copied clone still lists the original's worktrees; those do not point back here.
        if back and (link.parent / back).resolve() == git_dir:
            roots[f"worktrees/{name}"] = link.parent
    found = {name: Worktree(name, root, common / name) for name, root in roots.items()}
    return found | {workspace.worktree.name: workspace.worktree}
