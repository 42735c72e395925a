"""The id under which a clone publishes. Each clone is the only writer of its own ref."""

import os
from typing import NamedTuple

from gitmem.adapters.git.config import set_config
from gitmem.base import layout
from gitmem.base.text import checksum
from gitmem.base.workspace import Workspace


class Identity(NamedTuple):
    clone: str
    family: str  # stays the same when the clone is moved or copied; one family owns the same sessions

    @property
    def ref(self) -> str:
        return layout.SHARED_REFS + self.clone


def identity(workspace: Workspace) -> Identity:
    """Return this clone's identity. It depends on the path, so a copy never writes its original's ref."""
    if not (family := workspace.settings.config.get("gitmem.family")):
        family = os.urandom(6).hex()
        set_config(workspace.worktree, "gitmem.family", family)
    return Identity(f"{family}-{checksum(str(workspace.common_dir))}", family)


def published_ref(workspace: Workspace) -> str:
    """Return this clone's shared ref, or "" if it has published nothing."""
    return identity(workspace).ref if (workspace.state / layout.PUBLISHED).exists() else ""


def family_of(clone: str) -> str:
    return clone.partition("-")[0]
