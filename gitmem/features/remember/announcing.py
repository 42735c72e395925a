"""The line that tells the user what was learned, and how to drop it."""

from gitmem.base import layout
from gitmem.base.sanitize import sanitize
from gitmem.base.text import clip, count, printable
from gitmem.base.workspace import Location, Workspace
from gitmem.stores.curated.scopes import GLOBAL, scopes_of
from gitmem.stores.sessions.marks import Marks

_SHOWN_CHARS = 120


def announcement(workspace: Workspace, ids: list[str]) -> str:
    """Return one line about those of these facts that still hold, or "" if none does."""
    scopes = scopes_of(Location.of(workspace)).values()
    if not (facts := [fact for scope in scopes for fact in scope.facts() if fact.id in ids]):
        return ""
    first, *others = facts
    text = clip(printable(sanitize(first.text)), _SHOWN_CHARS)
    learned = f'gitmem learned{" for all projects" if first.scope == GLOBAL else ""}: "{text}"'
    if others:
        more = count(len(others), "more rule")
        return f"{learned} and {more}. `git mem facts` lists them, and `git mem forget --id ID` drops one"
    return f"{learned} · drop it with `git mem forget --id {first.id}`"


def mark_told(workspace: Workspace, ids: list[str]) -> None:
    for name in ids:
        Marks(workspace, layout.UNTOLD).discard(name)
