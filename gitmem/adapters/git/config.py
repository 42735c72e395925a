"""Writing git config, in this clone or for the user, and the lists in info/."""

import os
from pathlib import Path

from gitmem.adapters.git.command import Git, split_names
from gitmem.adapters.git.process import ANY_CODE, GitProcess
from gitmem.base.workspace import Worktree


def set_config(worktree: Worktree | None, key: str, value: str) -> None:
    """Set a key in this clone, or without a worktree in the user's global config."""
    if worktree:
        Git(worktree).run("config", "--local", "--replace-all", "--", key, value)
    else:
        GitProcess(os.curdir, "config", "--global", "--replace-all", "--", key, value).output()


def pager_command() -> str:
    """Return the shell command that git would page with here, which is `cat` if paging is off."""
    return os.fsdecode(GitProcess(None, "var", "GIT_PAGER").output(accept=ANY_CODE)).strip() or "cat"


def local_config(worktree: Worktree, prefix: str) -> dict[str, str]:
    """Return the clone's own settings whose keys begin with `prefix`."""
    rows = (row.partition("\n") for row in split_names(Git(worktree).run("config", "--local", "-lz")))
    return {key: value for key, _, value in rows if key.startswith(prefix)}


def remove_section(worktree: Worktree, section: str) -> None:
    """Remove a section and its subsections from this clone's config."""
    for name in {key.rpartition(".")[0] for key in local_config(worktree, f"{section}.")}:
        Git(worktree).run("config", "--local", "--remove-section", name, check=False)


def add_lines(path: Path, lines: list[str]) -> bool:
    """Add the lines that the file lacks, and return whether there were any."""
    content = path.read_bytes() if path.exists() else b""
    missing = [line.encode() + b"\n" for line in lines if line.encode() not in content.splitlines()]
    if missing:
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(b"".join(missing) + content)  # first: the user's own lines keep the last word
    return bool(missing)


def remove_lines(path: Path, lines: list[str]) -> bool:
    content = path.read_bytes() if path.exists() else b""
    unwanted = {line.encode() for line in lines}
    kept = b"".join(line for line in content.splitlines(keepends=True) if line.strip() not in unwanted)
    if content and not kept:
        path.unlink()
    elif kept != content:
        path.write_bytes(kept)
    return kept != content
