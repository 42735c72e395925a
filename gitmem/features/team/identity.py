"""The id under which a clone publishes. Each clone is the only writer of its own ref."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from gitmem.adapters.git.command import Git
from gitmem.adapters.git.config import set_config
from gitmem.adapters.git.remote import local_refs
from gitmem.base import files, layout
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


def inherited_sessions(workspace: Workspace) -> dict[str, set[str]]:
    """Return, by the id of the clone that published them, the sessions that this clone has reclaimed."""
    folder = workspace.state / layout.INHERITED
    return {
        name: set(files.read_state(folder / name).get("reclaimed", ())) for name in files.names_in(folder)
    }


def still_published(workspace: Workspace) -> Iterator[str]:
    """Yield a line for each ref on the remote that this clone has written, and how to delete it."""
    for clone in inherited_sessions(workspace):
        yield f"What you reclaimed stays until you run: git push REMOTE --delete {layout.SHARED_REFS}{clone}"
    if not (workspace.state / layout.PUBLISHED).exists():
        return
    me, git = identity(workspace), Git(workspace.worktree)
    # A clone that was moved has published under its old id. For a copy, that id is the original's.
    earlier = [ref for ref in local_refs(git, layout.SHARED_REFS) if family_of(ref) == family_of(me.ref)]
    if me.ref in earlier or not earlier:
        yield f"What you published stays on the remote until you run: git push REMOTE --delete {me.ref}"
    for ref in (ref for ref in earlier if ref != me.ref):
        yield f"What this clone or a copy published from another path stays: git push REMOTE --delete {ref}"
    if local_refs(git, layout.FETCHED_NOTES_REF):
        yield (
            f"Your summaries stay in the remote's {layout.NOTES_REF}, which the team shares. "
            "To take them out, first delete the session files and run `git mem sync`"
        )


def family_of(clone: str) -> str:
    return clone.partition("-")[0]
