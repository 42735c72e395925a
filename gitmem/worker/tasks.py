"""What each kind of job does."""

from collections.abc import Callable
from pathlib import Path

from gitmem.errors import NotARepositoryError
from gitmem.git.discovery import find_workspace, worktrees
from gitmem.jobs import ERASE, WARM, Job
from gitmem.memory import endings, erasing, learning, linking, semantic, shown
from gitmem.memory.upkeep import Upkeep
from gitmem.memory.vector_upkeep import lacking_vectors
from gitmem.paths import data_home
from gitmem.sessions import leftovers
from gitmem.sessions.chats import OpenChats
from gitmem.workspace import Workspace

Task = Callable[[Upkeep, str], None]


def workspace_at(base: Workspace, root: str, variables: dict[str, str]) -> Workspace:
    """With a job's own settings; in another worktree of the clone if its own has gone."""
    for folder in (Path(root), *(worktree.root for worktree in worktrees(base).values())):
        try:
            workspace = find_workspace(folder, variables)
        except NotARepositoryError:
            continue
        if workspace.common_dir == base.common_dir:
            return workspace
    raise NotARepositoryError(f"the clone at {base.common_dir} has no worktree left")


def sweep(upkeep: Upkeep, _: str) -> None:
    """Queue the turns that had no Stop, and the end of chats that had no SessionEnd."""
    for opened in OpenChats(upkeep.workspace).all():
        kind = "end" if opened.idle or opened.ended else "capture" if opened.unread else ""
        if kind:
            upkeep.queue.put(Job(kind, opened.chat.id, opened.root, opened.variables))
    for folder in (upkeep.workspace.state / "shown", data_home() / "shown", data_home() / "asked"):
        shown.drop_old(folder)
    leftovers.clear(upkeep.workspace)


def erase(upkeep: Upkeep, _: str) -> None:
    upkeep.catch_up()
    erasing.erase(upkeep)


def embed(upkeep: Upkeep, _: str) -> None:
    """In turns, so that a large import keeps no other job waiting."""
    if not semantic.why_off(upkeep.workspace) and lacking_vectors(upkeep):
        from gitmem.memory.embedding import catch_up

        if not catch_up(upkeep, seconds=5):
            upkeep.queue.add("embed")


# In the order that they run: what loses nothing by waiting, and waits on a model, comes last.
TASKS: dict[str, Task] = {
    WARM: lambda *_: None,  # only a worker in the background stays
    ERASE: erase,
    "refresh": lambda upkeep, _: upkeep.refresh(),
    "sweep": sweep,
    "capture": endings.capture,
    "end": endings.end,
    "link": linking.link_and_mirror,
    "catch-up": endings.catch_up,
    "learn": learning.learn,
    "curate": learning.consolidate,
    "summary": endings.summarize,
    "notes": endings.draw_notes,
    "embed": embed,
}
MODEL_TASKS = ("learn", "summary", "notes")
