"""Reading stored fates. A hook does this too, so nothing is computed: a stale fate is left out."""

from gitmem.base import layout
from gitmem.base.errors import BusyError, DamagedError
from gitmem.base.records import Hit
from gitmem.base.workspace import Workspace
from gitmem.stores.queue.jobs import JobKind, Queue
from gitmem.stores.sessions.marks import Marks

MARKS = {"reverted": "reverted", "rewritten": "rewritten", "other-branch": "other branch"}
# Enough to settle a tie in favour of work that is still there, and no more.
_WEIGHTS = {
    "reverted": 0.9,
    "rewritten": 0.92,
    "other-branch": 0.95,
    "no-commit": 0.98,
    "partial": 0.99,
    "unknown": 0.99,
}


def with_fates(workspace: Workspace, hits: list[Hit]) -> tuple[list[Hit], bool]:
    """Return the hits with their stored fates and commits, and whether all of those are current."""
    from gitmem.stores.links.database import Links  # most prompts have no hits

    unlinked, here = set(Marks(workspace, layout.UNLINKED).all()), workspace.worktree.name
    if not (workspace.state / layout.LINKS).exists():
        return hits, False
    try:
        with Links(workspace, wait=0.05, read_only=True) as links:
            head = workspace.head
            current = links.head_of_fates(here) == head
            lacking = head and any(links.lacks_fate(hit.entry.key, here) for hit in hits)
            # A commit in another worktree moves no HEAD here, but its hook queues a job.
            pending = unlinked or lacking or Queue(workspace).find(JobKind.LINK)

            def completed(hit: Hit) -> Hit:
                key, linked = hit.entry.key, links.of_session(hit.entry.key)
                turn = links.turn_at(key, hit.anchor)
                fate = links.fate(key, here, turn)[0] if current and key not in unlinked else hit.fate
                return hit._replace(fate=fate, commits=tuple(link.commit for link in linked))

            return [completed(hit) for hit in hits], current and not pending
    except (BusyError, DamagedError):
        return hits, False


def fetched_since(workspace: Workspace) -> bool:
    """Tell whether git has fetched since the last linking. That moves no HEAD, but may bring commits."""
    fetched, linked = workspace.worktree.git_dir / "FETCH_HEAD", workspace.lock_file("links")
    return fetched.exists() and not (linked.exists() and linked.stat().st_mtime > fetched.stat().st_mtime)


def weighted_score(hit: Hit) -> float:
    return hit.score * _WEIGHTS.get(hit.fate, 1)


def ranked(hits: list[Hit]) -> list[Hit]:
    return sorted(hits, key=lambda hit: (hit.superseded, -weighted_score(hit)))


def mark_of(hit: Hit) -> str:
    if hit.reversed_by:
        return "[reversed later] " + mark_of(hit._replace(reversed_by=""))
    return f"[{MARKS[hit.fate]}] " if hit.fate in MARKS else ""
