"""Writing git config, in this clone or for the user, and the lists in info/."""

from pathlib import Path

from gitmem.adapters.git.command import Git, run_git, split_names
from gitmem.base.workspace import Worktree


def set_config(worktree: Worktree | None, key: str, value: str) -> None:
    """With no worktree, the user's global config."""
    if worktree:
        Git(worktree).run("config", "--local", "--replace-all", "--", key, value)
    else:
        run_git("config", "--global", "--replace-all", "--", key, value)


def remove_section(worktree: Worktree, section: str) -> None:
    """With its subsections."""
    git = Git(worktree)
    keys = split_names(git.run("config", "--local", "--list", "--name-only", "-z"))
    for name in {key.rpartition(".")[0] for key in keys if key.startswith(f"{section}.")}:
        git.run("config", "--local", "--remove-section", name, check=False)


def add_lines(path: Path, lines: list[str]) -> bool:
    """Those that the file lacks. Returns whether there were any."""
    content = path.read_bytes() if path.exists() else b""
    missing = [line.encode() + b"\n" for line in lines if line.encode() not in content.splitlines()]
    if missing:
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(b"".join(missing) + content)  # first: the user's own lines keep the last word
    return bool(missing)


def remove_lines(path: Path, lines: list[str]) -> bool:
    content = path.read_bytes() if path.exists() else b""
    kept = b"".join(
        line for line in content.splitlines(True) if line.strip().decode(errors="replace") not in lines
    )
    if kept != content:
        path.write_bytes(kept) if kept else path.unlink()
    return kept != content
