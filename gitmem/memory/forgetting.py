"""Erasing a session for good."""

from collections.abc import Iterator

from gitmem.bank.reading import search_text
from gitmem.jobs import ERASE
from gitmem.memory import linking
from gitmem.memory.mirror import has_mirror, rebuild_mirror
from gitmem.memory.upkeep import Upkeep
from gitmem.sessions.claims import Claims
from gitmem.sessions.manifest import FOLDER, Listed
from gitmem.sessions.marks import UNSUMMARIZED, Marks
from gitmem.workspace import BANK


def erase_session(upkeep: Upkeep, key: str, announce: bool) -> list[str]:
    """The tombstone comes first. With `announce`, `sync` passes it on. Returns tracked files, which stay."""
    tracked = []
    upkeep.queue.add(ERASE)
    with upkeep.store.lock(key):
        claims = Claims(upkeep.workspace)
        claims.forget_session(key)
        if announce:
            for turn in session.ledger["turns"] if (session := upkeep.load(key)) else ():
                claims.bury(turn)
            upkeep.store.forgotten.add(key)
        for copies in upkeep.copies.values():
            for name in copies.manifest.entries_of(key):
                if copies.is_tracked(name):
                    tracked.append(str(copies.folder / name))
                elif copies.worktree.in_bank(f"{FOLDER}/{name}"):
                    (copies.folder / name).unlink(missing_ok=True)
                copies.manifest.put(Listed(name))
        upkeep.store.remove(key)
        upkeep.team.remove(key)
        for marks in (upkeep.store.deferred, Marks(upkeep.workspace, UNSUMMARIZED)):
            marks.discard(key)
    return tracked


def drop_derived_text(upkeep: Upkeep) -> None:
    upkeep.refresh()
    linking.update_links(upkeep)
    if has_mirror(upkeep.workspace):
        rebuild_mirror(upkeep)


def forget_session(upkeep: Upkeep, key: str) -> Iterator[str]:
    """Yields the copies that it cannot reach."""
    own = upkeep.load(key)
    tracked = erase_session(upkeep, key, announce=own is not None)
    drop_derived_text(upkeep)
    yield from (f"{path}: tracked by git; remove it there" for path in tracked)
    for found in search_text(upkeep.workspace, key[:8], show_private=False, archived=True):
        if not found.path.startswith(f"{FOLDER}/"):
            yield f"{BANK}/{found.path}:{found.lines[0][0]}: names the session; edit it if it says too much"
    if own is None:
        yield "Its owner's copy, and other teammates': it is only hidden in this clone"
        return
    if transcript := own.text.fields.get("transcript"):
        yield f"{transcript}: the client's transcript; gitmem will not read it again"
    if (upkeep.workspace.state / "published.json").exists():
        yield "The remote and teammates' clones, until you and then they run `git mem sync`"
    yield "Unreachable git objects, until `git gc --prune=now`"
