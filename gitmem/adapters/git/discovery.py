"""Finding the repository and its worktrees. Every hook does so, and cannot wait for pygit2 to load."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from gitmem.adapters.git.process import ANY_CODE, GitProcess
from gitmem.adapters.git.startup import READ_SETTINGS, RepositoryLookup
from gitmem.base import layout
from gitmem.base.files import names_in, read_or_empty, write_atomic
from gitmem.base.settings import Settings, is_off
from gitmem.base.workspace import BANK_KEY, ENABLED_KEY, PROJECT_KEY, Location, Workspace, Worktree

_AT_ONCE = 8


def _config(lookup: GitProcess) -> dict[str, str]:
    fields = os.fsdecode(lookup.output(accept=ANY_CODE)).split("\0")
    config = {}
    for scope, pair in zip(fields[::2], fields[1::2], strict=False):
        key, has_value, value = pair.partition("\n")
        # Only `init` in this clone switches capture on, and the others describe one clone.
        if key not in (ENABLED_KEY, BANK_KEY, PROJECT_KEY, "gitmem.family") or scope == "local":
            config[key] = value if has_value else "true"
    return config


def _fatal_line(errors: str) -> str:
    """Return why git gave up, without the warnings that it printed first."""
    return errors.partition("fatal: ")[2].partition("\n")[0] or errors.partition("\n")[0]


def read_settings() -> Settings:
    """Return the settings that apply here, inside a repository or not."""
    return Settings(os.environ, _config(GitProcess(None, *READ_SETTINGS)))


def find_location(
    folder: Path | RepositoryLookup | None = None, variables: Mapping[str, str] = os.environ
) -> Location:
    """Return the repository and settings around a folder, or around the current one as git sees it."""
    lookup = folder if isinstance(folder, RepositoryLookup) else RepositoryLookup(folder)
    answer, settings = lookup.folders_and_head, Settings(variables, _config(lookup.settings))
    lines = os.fsdecode(answer.output(accept=ANY_CODE)).rstrip("\n").split("\n")
    if answer.exit_code not in (0, 1):  # 1 is for an unborn branch
        why_not = _fatal_line(os.fsdecode(answer.errors))
        return Location(Path(lookup.folder or "").resolve(), settings, why_not=why_not)
    head = "" if answer.exit_code else lines.pop()
    root, git_dir, common_dir = map(Path, lines[-3:])  # git has resolved their symlinks
    bankless = is_off(settings.config.get(BANK_KEY, ""))
    worktree = Worktree(os.path.relpath(git_dir, common_dir), root, git_dir, bankless)
    return Location.of(Workspace(worktree, common_dir, settings, head))


def find_workspace(folder: Path | None = None, variables: Mapping[str, str] = os.environ) -> Workspace:
    return find_location(folder, variables).require_workspace()


def _in_each(places: list[Worktree], *arguments: str) -> Iterator[GitProcess]:
    """Yield the same git command for each worktree. Several run at once."""
    for start in range(0, len(places), _AT_ONCE):
        yield from [GitProcess(place.root, *arguments) for place in places[start : start + _AT_ONCE]]


def workspaces_at(common_dirs: list[Path]) -> list[Workspace]:
    """Return the first worktree of each clone that has one, with no HEAD.

    Its settings are its git config alone, since this process's variables are not that clone's.
    """
    firsts = {}
    for common in common_dirs:
        with suppress(OSError, StopIteration):
            firsts[common] = next(iter(_worktrees_of(common).values()))
    lookups = _in_each(list(firsts.values()), *READ_SETTINGS)
    found = []
    for (common, worktree), config in zip(firsts.items(), map(_config, lookups), strict=True):
        bankless = is_off(config.get(BANK_KEY, ""))
        found.append(Workspace(worktree._replace(bankless=bankless), common, Settings({}, config)))
    return found


def heads_of(places: list[Worktree]) -> list[str]:
    lookups = _in_each(places, "rev-parse", "-q", "--verify", "HEAD")
    return [lookup.output(accept=ANY_CODE).decode().strip() for lookup in lookups]


def head_of(worktree: Worktree) -> str:
    """Return HEAD's commit, or an empty string on an unborn branch."""
    return heads_of([worktree])[0]


def branch_of(worktree: Worktree) -> str:
    """Return the branch that is checked out, or an empty string if there is none."""
    head = read_or_empty(worktree.git_dir / "HEAD")
    if head.strip() == "ref: refs/heads/.invalid":  # reftable keeps HEAD elsewhere
        lookup = GitProcess(worktree.root, "symbolic-ref", "-q", "HEAD")
        head = os.fsdecode(lookup.output(accept=ANY_CODE))
    return head.partition("refs/heads/")[2].strip()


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


def _distant_main_worktree(common: Path) -> dict[str, Path]:
    root = Path(read_or_empty(common / layout.STATE / layout.MAIN_WORKTREE))
    return {".": root} if root.is_absolute() and _points_to(root / ".git", common) else {}


def _worktrees_of(common: Path, bankless: bool = False) -> dict[str, Worktree]:
    roots = {".": common.parent} if common.name == ".git" else _distant_main_worktree(common)
    for name in names_in(common / "worktrees"):
        git_dir = common / "worktrees" / name
        link = (git_dir / read_or_empty(git_dir / "gitdir").strip()).resolve()
        # A copied clone still lists the original's worktrees; those do not point back here.
        if _points_to(link, git_dir):
            roots[f"worktrees/{name}"] = link.parent
    return {name: Worktree(name, root, common / name, bankless) for name, root in roots.items()}


def worktrees(workspace: Workspace) -> dict[str, Worktree]:
    """Return the clone's worktrees that exist now, by name."""
    own = workspace.worktree
    found = _worktrees_of(workspace.common_dir, own.bankless)
    # A plain copy of a linked worktree has the original's git folder, and so its manifest. The original
    # counts, or every file that the copy lacks would pass for deleted.
    return found if own.name != "." and own.name in found else found | {own.name: own}
