"""Where gitmem is running: one worktree of one clone, with the settings in force."""

import os
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from gitmem.base import layout
from gitmem.base.errors import GitmemError, NotARepositoryError
from gitmem.base.settings import Settings, switch

ENABLED_KEY = "gitmem.enabled"
PROJECT_KEY = "gitmem.projectkey"
BANK_KEY = "gitmem.bank"
NO_BANK = "this clone was set up without a bank; `git mem init --bank` adds one"


@lru_cache(64)  # a hook asks for these few folders a hundred times, and joining paths is slow
def _below(folder: Path, name: str) -> Path:
    return folder / name


class Worktree(NamedTuple):
    name: str  # "." or "worktrees/<name>": it survives a move of the clone
    root: Path
    git_dir: Path
    bankless: bool = False  # the clone's choice, made by `init --no-bank`

    @property
    def bank(self) -> Path:
        """The bank's folder, or without a bank a stand-in for it in the git folder.

        The stand-in holds only editable copies. Through it, no read or write can reach the work tree.
        """
        return self.state / layout.OPENED if self.bankless else _below(self.root, layout.BANK)

    @property
    def state(self) -> Path:
        """The folder of gitmem's files for this worktree alone."""
        return _below(self.git_dir, layout.STATE)

    def in_bank(self, name: str) -> Path | None:
        """Return a path in the bank, or None if a symlink or `..` would lead it elsewhere."""
        path = self.bank / name
        return path if path.resolve() == path else None


class Workspace(NamedTuple):
    worktree: Worktree
    common_dir: Path
    settings: Settings
    head: str = ""  # as it was when the workspace was found
    visited: bool = False  # it is read from elsewhere, and none of its files may change

    @property
    def root(self) -> Path:
        return self.worktree.root

    @property
    def state(self) -> Path:
        """The folder of gitmem's files that all worktrees share."""
        return _below(self.common_dir, layout.STATE)

    def lock_file(self, name: str) -> Path:
        return self.state / layout.LOCKS / name

    @property
    def is_writable(self) -> bool:
        """False where the git folder is read-only, as in a client's sandbox."""
        return os.access(self.state if self.state.exists() else self.common_dir, os.W_OK)

    @property
    def set_up(self) -> bool:
        """Whether `init` ever ran here."""
        return ENABLED_KEY in self.settings.config

    @property
    def enabled(self) -> bool:
        try:
            return switch(self.settings.config.get(ENABLED_KEY, "off"))
        except ValueError:
            return False

    def require_bank(self) -> "Workspace":
        if self.worktree.bankless:
            raise GitmemError(NO_BANK)
        return self

    @property
    def stored_project_key(self) -> str:
        """The name of the folder of its curated memory, or "" if git config has none that is a plain name."""
        key = self.settings.config.get(PROJECT_KEY, "")
        return key if key[:1] != "-" and key.replace("-", "a").replace("_", "a").isalnum() else ""

    @property
    def author(self) -> str:
        return self.settings.config.get("user.name", "")


class Location(NamedTuple):
    """The folder that gitmem runs in. It need not be in a repository, as curated memory works anywhere."""

    folder: Path
    settings: Settings
    workspace: Workspace | None = None
    why_not: str = ""  # git's reason, if this is no worktree

    @classmethod
    def of(cls, workspace: Workspace) -> "Location":
        return cls(workspace.root, workspace.settings, workspace)

    def with_settings(self, settings: Settings) -> "Location":
        workspace = self.workspace._replace(settings=settings) if self.workspace else None
        return self._replace(settings=settings, workspace=workspace)

    @property
    def clone(self) -> Workspace | None:
        """The workspace, if `init` ever ran in it."""
        return self.workspace if self.workspace and self.workspace.set_up else None

    def require_workspace(self) -> Workspace:
        if not self.workspace:
            raise NotARepositoryError(
                f"this is not a git worktree ({self.why_not}); go to a checkout of your repository, or make "
                "one with `git init` or `git worktree add`, then run `git mem init`"
            )
        return self.workspace

    def require_clone(self) -> Workspace:
        if not (workspace := self.require_workspace()).set_up:
            raise GitmemError("gitmem is not set up in this clone; run `git mem init`")
        return workspace
