"""Who publishes: a clone, which is the only writer of its ref."""

import os
from typing import NamedTuple

from gitmem.adapters.git.config import set_config
from gitmem.base import layout
from gitmem.base.text import checksum
from gitmem.base.workspace import Workspace


class Identity(NamedTuple):
    clone: str
    family: str  # shared by a clone and what it became by being moved or copied; they own the same sessions

    @property
    def ref(self) -> str:
        return layout.SHARED_REFS + self.clone


def identity(workspace: Workspace) -> Identity:
    """A copy must not write to its original's ref, so the clone's id depends on its path."""
    family = workspace.settings.config.get("gitmem.family")
    if not family:
        family = os.urandom(6).hex()
        set_config(workspace.worktree, "gitmem.family", family)
    return Identity(f"{family}-{checksum(str(workspace.common_dir))}", family)


def published_ref(workspace: Workspace) -> str:
    """Empty if this clone has published nothing."""
    return identity(workspace).ref if (workspace.state / layout.PUBLISHED).exists() else ""


def family_of(clone: str) -> str:
    return clone.partition("-")[0]
