"""The mirror of summaries in git notes. It is rebuilt whole under a lock, so no writer loses anything."""

from collections.abc import Callable, Collection

from gitmem import files
from gitmem.errors import GitmemError
from gitmem.git.command import Git
from gitmem.git.engine import open_engine
from gitmem.history import notes
from gitmem.history.database import Links
from gitmem.memory.upkeep import Upkeep
from gitmem.sessions.digest import digest
from gitmem.sessions.documents import parts_of, started
from gitmem.text import local_time, one_line
from gitmem.workspace import BANK

FETCHED_REF = "refs/gitmem/fetched-notes"


def own_blocks(upkeep: Upkeep, keys: Collection[str], clean: Callable[[str], str] = str) -> notes.Mirror:
    with Links(upkeep.workspace) as links:
        linked = [link for link in links.all() if link.session in keys]
    blocks = {}
    for key in {link.session for link in linked}:
        if session := upkeep.load(key):
            text = session.text.public()
            byline = one_line(f"{local_time(started(session), '%Y-%m-%d')} {session.ledger['author']}")
            blocks[key] = notes.block(
                key, byline, clean(digest(text, [part for part, _ in parts_of(session, text)]))
            )
    mirror: notes.Mirror = {}
    for link in linked:
        if link.session in blocks:
            mirror.setdefault(link.commit, {})[link.session] = blocks[link.session]
    return mirror


def own_keys(upkeep: Upkeep) -> set[str]:
    return {*upkeep.store.all_keys(), *upkeep.store.forgotten.all()}


def rebuild_mirror(upkeep: Upkeep) -> int:
    """This clone's summaries, with the teammates' that `sync` fetched. Returns the number of commits."""
    workspace = upkeep.workspace
    if Git(workspace.worktree).has_filter(f"{BANK}/progress.md"):
        raise GitmemError(
            "the bank has a git filter, such as encryption, which notes would bypass; set gitmem.notes off"
        )
    with files.locked(workspace.state / "locks/notes"):
        engine, own = open_engine(workspace.worktree), own_keys(upkeep)
        fetched = notes.without(notes.read_mirror(engine, engine.resolve(FETCHED_REF)), own)
        wanted, old = notes.joined(fetched, own_blocks(upkeep, own)), engine.resolve(notes.NOTES_REF)
        if wanted != notes.read_mirror(engine, old):
            Git(workspace.worktree).replace_ref(notes.NOTES_REF, notes.write_mirror(engine, wanted))
    return len(wanted)
