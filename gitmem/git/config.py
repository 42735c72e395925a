"""Writing git config, in this clone or for the user."""

from gitmem.git.command import Git, run_git
from gitmem.workspace import Worktree


def set_config(worktree: Worktree | None, key: str, value: str) -> None:
    """With no worktree, the user's global config."""
    if worktree:
        Git(worktree).run("config", "--local", "--replace-all", "--", key, value)
    else:
        run_git("config", "--global", "--replace-all", "--", key, value)


def remove_section(worktree: Worktree, section: str) -> None:
    Git(worktree).run("config", "--local", "--remove-section", section, check=False)
