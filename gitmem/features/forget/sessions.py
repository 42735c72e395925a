"""Erasing a session for good."""

from collections.abc import Iterator

from gitmem.base import layout
from gitmem.base.layout import BANK
from gitmem.base.workspace import Workspace
from gitmem.features.forget.facts import strike
from gitmem.features.provenance import linking
from gitmem.features.provenance.notes_mirror import has_mirror, rebuild_mirror
from gitmem.stores.bank.reading import search_text
from gitmem.stores.curated.facts import Fact
from gitmem.stores.queue.jobs import JobKind
from gitmem.stores.reconcile.writer import Upkeep
from gitmem.stores.sessions.claims import Claims
from gitmem.stores.sessions.ids import public_id
from gitmem.stores.sessions.manifest import ManifestEntry
from gitmem.stores.sessions.marks import Marks


def erase_session(upkeep: Upkeep, key: str, announce: bool) -> list[str]:
    """The tombstone comes first. With `announce`, `sync` passes it on. Returns tracked files, which stay."""
    tracked = []
    upkeep.queue.add(JobKind.ERASE)
    with upkeep.store.lock(key):
        claims = Claims(upkeep.workspace)
        claims.forget_session(key)
        if announce:
            for turn in session.ledger["turns"] if (session := upkeep.load(key)) else ():
                claims.add_tombstone(turn)
            upkeep.store.forgotten.add(key)
        for copies in upkeep.copies.values():
            for name in copies.manifest.entries_of(key):
                if copies.is_tracked(name):
                    tracked.append(str(copies.folder / name))
                elif copies.worktree.in_bank(f"{layout.COPIES}/{name}"):
                    (copies.folder / name).unlink(missing_ok=True)
                copies.manifest.put(ManifestEntry(name))
        upkeep.store.remove(key)
        upkeep.team.remove(key)
        for marks in (upkeep.store.deferred, Marks(upkeep.workspace, layout.UNSUMMARIZED)):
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
    title = upkeep.document(own).entry.title if own else ""
    tracked = erase_session(upkeep, key, announce=own is not None)
    drop_derived_text(upkeep)
    yield from (f"{path}: tracked by git; remove it there" for path in tracked)
    yield from _bank_mentions(upkeep.workspace, key[:8], *([title[:60]] if len(title) > 12 else []))
    if own is None:
        yield "Its owner's copy, and other teammates': it is only hidden in this clone"
        return
    if transcript := own.text.fields.get("transcript"):
        yield f"{transcript}: the client's transcript; gitmem will not read it again"
    yield from _elsewhere(upkeep.workspace)


def forget_statements(workspace: Workspace, fact: Fact) -> Iterator[str]:
    """Yields what it struck, and the copies that it cannot reach."""
    upkeep = Upkeep(workspace)
    upkeep.refresh()
    keys = strike(upkeep, fact)
    drop_derived_text(upkeep)
    left = [*_bank_mentions(workspace, fact.text[:80])]
    if keys:
        yield f"Struck the sentences that state it from {', '.join(map(public_id, keys))}"
        left += ["The client's transcripts, and a chat that you resume", *_elsewhere(workspace)]
    yield from (f"Not reached: {copy}" for copy in left)


def _bank_mentions(workspace: Workspace, *texts: str) -> list[str]:
    found = (each for text in texts for each in search_text(workspace, text, False, archived=True))
    places = sorted({(each.path, number) for each in found for number, _ in each.lines})
    return [f"{BANK}/{path}:{number}: mentions it; edit it if it says too much" for path, number in places]


def _elsewhere(workspace: Workspace) -> Iterator[str]:
    if (workspace.state / layout.PUBLISHED).exists():
        yield "The remote and teammates' clones, until you and then they run `git mem sync`"
    yield "Unreachable git objects, until `git gc --prune=now`"
