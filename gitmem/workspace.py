"""Where gitmem is running: one worktree of one clone, with the settings in force."""

from pathlib import Path
from typing import NamedTuple

from gitmem.settings import Settings, switch

BANK = ".memory-bank"
ENABLED_KEY = "gitmem.enabled"


class Worktree(NamedTuple):
    name: str  # "." or "worktrees/<name>": it survives a move of the clone
    root: Path
    git_dir: Path

    @property
    def bank(self) -> Path:
        return self.root / BANK

    def in_bank(self, name: str) -> Path | None:
        """A path in the bank, or None if a symlink or `..` would lead it elsewhere."""
        path = self.bank / name
        return path if path.resolve() == path else None


class Workspace(NamedTuple):
    worktree: Worktree
    common_dir: Path
    settings: Settings

    @property
    def root(self) -> Path:
        return self.worktree.root

    @property
    def state(self) -> Path:
        return self.common_dir / "gitmem"

    @property
    def index_file(self) -> Path:
        return self.state / "index.sqlite"

    @property
    def links_file(self) -> Path:
        return self.state / "links.sqlite"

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

    @property
    def author(self) -> str:
        return self.settings.config.get("user.name", "")
