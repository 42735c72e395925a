"""The mirror of summaries in git notes. It is rebuilt whole under a lock, so no writer loses anything."""

from collections.abc import Callable, Collection

from gitmem import files
from gitmem.errors import GitmemError
from gitmem.git.command import Git
from gitmem.git.engine import open_engine
from gitmem.history import notes
from gitmem.history.database import Links
from gitmem.memory.upkeep import Upkeep
from gitmem.redact import redact
from gitmem.sessions.claims import Claims
from gitmem.sessions.digest import digest
from gitmem.sessions.documents import parts_of, started
from gitmem.settings import NOTES
from gitmem.text import local_time, one_line, printable
from gitmem.workspace import BANK, Workspace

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


def has_mirror(workspace: Workspace) -> bool:
    """One that was switched off gains nothing, but must still lose the text that is taken back."""
    return workspace.settings[NOTES] or bool(Git(workspace.worktree).run("for-each-ref", notes.NOTES_REF))


def _trusted(workspace: Workspace, fetched: notes.Mirror) -> notes.Mirror:
    """Without the sessions that are hidden here, and fit for a terminal."""
    claims = Claims(workspace)
    hidden = set(filter(claims.is_forgotten, {key for blocks in fetched.values() for key in blocks}))
    return {
        commit: {key: redact(printable(text)) for key, text in blocks.items()}
        for commit, blocks in notes.without(fetched, hidden).items()
    }


def rebuild_mirror(upkeep: Upkeep) -> int:
    """This clone's summaries, with the teammates' that `sync` fetched. Returns the number of commits."""
    workspace = upkeep.workspace
    if workspace.settings[NOTES] and Git(workspace.worktree).has_filter(f"{BANK}/progress.md"):
        raise GitmemError(
            "the bank has a git filter, such as encryption, which notes would bypass; set gitmem.notes off"
        )
    with files.locked(workspace.state / "locks/notes"):
        engine, own = open_engine(workspace.worktree), own_keys(upkeep)
        fetched = notes.without(notes.read_mirror(engine, engine.resolve(FETCHED_REF)), own)
        wanted = notes.joined(_trusted(workspace, fetched), own_blocks(upkeep, own))
        old = notes.read_mirror(engine, engine.resolve(notes.NOTES_REF))
        if not workspace.settings[NOTES]:
            wanted = notes.within(wanted, old)
        if wanted != old:
            Git(workspace.worktree).replace_ref(notes.NOTES_REF, notes.write_mirror(engine, wanted))
    return len(wanted)
