"""The mirror of summaries in git notes. It is rebuilt whole under a lock, so no writer loses anything."""

from collections.abc import Callable, Collection

from gitmem.adapters.git.command import Git
from gitmem.adapters.git.engine import open_engine
from gitmem.adapters.git.remote import local_refs
from gitmem.base import files, layout
from gitmem.base.errors import GitmemError
from gitmem.base.layout import BANK
from gitmem.base.sanitize import sanitize
from gitmem.base.settings import NOTES
from gitmem.base.text import local_time, one_line
from gitmem.base.workspace import Workspace
from gitmem.stores.links import git_notes
from gitmem.stores.links.database import Links
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions.claims import Claims
from gitmem.stores.sessions.digest import digest
from gitmem.stores.sessions.documents import parts_of, started


def own_blocks(writer: Writer, keys: Collection[str], clean: Callable[[str], str] = str) -> git_notes.Mirror:
    with Links(writer.workspace) as links:
        linked = [link for link in links.all() if link.session in keys]
    blocks = {}
    for key in {link.session for link in linked}:
        if session := writer.load(key):
            text = session.text.public()
            byline = one_line(f"{local_time(started(session), '%Y-%m-%d')} {session.ledger['author']}")
            parts = [part for part, _ in parts_of(session, text)]
            blocks[key] = git_notes.block(key, byline, clean(digest(text, parts)))
    mirror: git_notes.Mirror = {}
    for link in linked:
        if link.session in blocks:
            mirror.setdefault(link.commit, {})[link.session] = blocks[link.session]
    return mirror


def has_mirror(workspace: Workspace) -> bool:
    """Tell whether there is a mirror. One that was switched off must still lose text that is taken back."""
    return workspace.settings[NOTES] or bool(local_refs(Git(workspace.worktree), layout.NOTES_REF))


def _trusted(workspace: Workspace, fetched: git_notes.Mirror) -> git_notes.Mirror:
    """Return fetched notes made safe to print, without the sessions that are hidden here."""
    claims = Claims(workspace)
    hidden = set(filter(claims.is_forgotten, {key for blocks in fetched.values() for key in blocks}))
    shown = git_notes.without(fetched, hidden)
    return {commit: {key: sanitize(text) for key, text in blocks.items()} for commit, blocks in shown.items()}


def rebuild_mirror(writer: Writer) -> int:
    """Write this clone's summaries, with the teammates' that `sync` fetched. Return the number of commits."""
    workspace = writer.workspace
    if workspace.settings[NOTES] and Git(workspace.worktree).with_attribute(
        [f"{BANK}/progress.md"], "filter"
    ):
        raise GitmemError(
            "the bank has a git filter, such as encryption, which notes would bypass; set gitmem.notes off"
        )
    with files.locked(workspace.lock_file("notes")):
        engine, own = (
            open_engine(workspace.worktree),
            {*writer.store.all_keys(), *writer.store.forgotten.all()},
        )
        fetched = git_notes.read_mirror(engine, engine.resolve(layout.FETCHED_NOTES_REF))
        teammates = _trusted(workspace, git_notes.without(fetched, own))
        wanted = git_notes.joined(teammates, own_blocks(writer, own))
        old = git_notes.read_mirror(engine, engine.resolve(layout.NOTES_REF))
        if not workspace.settings[NOTES]:
            wanted = git_notes.within(wanted, old)
        if wanted != old:
            Git(workspace.worktree).replace_ref(layout.NOTES_REF, git_notes.write_mirror(engine, wanted))
    return len(wanted)
