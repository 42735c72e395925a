"""Erasing a session for good."""

from collections.abc import Iterator
from contextlib import suppress
from os.path import expanduser

from gitmem.base import files, layout
from gitmem.base.errors import AmbiguousIdError, GitmemError
from gitmem.base.records import Chat
from gitmem.features.capture.recording import keep_turns_off_record
from gitmem.features.forget.pending import reconcile_and_erase
from gitmem.features.forget.traces import Traces, phrases_of
from gitmem.features.provenance import linking
from gitmem.features.provenance.notes_mirror import has_mirror, rebuild_mirror
from gitmem.stores.index.terms import terms
from gitmem.stores.queue.jobs import JobKind
from gitmem.stores.reconcile.reader import Reader
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions.claims import Claims
from gitmem.stores.sessions.ids import public_id
from gitmem.stores.sessions.manifest import ManifestEntry
from gitmem.stores.sessions.marks import Marks
from gitmem.stores.sessions.session import Session


def with_deleted_text(session: Session) -> Session:
    """Return the session as `restore` would make it. The one that is given does not change."""
    whole = Session(session.key, session.ledger.copy(), session.text)
    whole.undelete()
    return whole


def stored_key(reader: Reader, prefix: str) -> str | None:
    """Return the key of the session with this id. The index lacks those that are deleted or all private."""
    wanted = prefix.strip().lower()
    names = {
        key: (key.lower(), public_id(key).lower()) for key in reader.store.all_keys() + reader.team.all_keys()
    }
    keys = [key for key in names if wanted in names[key]]
    keys = keys or [key for key in names if wanted and any(name.startswith(wanted) for name in names[key])]
    if len(keys) > 1:
        raise AmbiguousIdError(prefix, [f"{public_id(key)} · {key}" for key in keys])
    return keys[0] if keys else None


def deleted_with(reader: Reader, query: str) -> list[str]:
    """Return the ids of the deleted sessions that have all the words of a query."""
    wanted, sessions = set(terms(query)), filter(None, map(reader.load, reader.store.all_keys()))
    deleted = (session.public() for session in sessions if session.ledger["deleted"])
    return [
        public_id(each.key) for each in deleted if wanted and wanted <= set(terms(each.ledger["deleted"]))
    ]


def delete_copies(writer: Writer, key: str) -> list[str]:
    """Delete a session's editable copies, and return those that git tracks, which stay."""
    tracked = []
    for copies in writer.copies.values():
        for name in copies.manifest.entries_of(key):
            if copies.is_tracked(name):
                tracked.append(str(copies.folder / name))
                continue
            if copies.worktree.in_bank(f"{layout.COPIES}/{name}"):
                (copies.folder / name).unlink(missing_ok=True)
            copies.manifest.put(ManifestEntry(name))
    return tracked


def erase_session(writer: Writer, key: str, announce: bool) -> list[str]:
    """Delete a session and its copies, and return the copies that git tracks, which stay.

    The tombstone is written first. With `announce`, `sync` passes it on to teammates.
    """
    writer.queue.add(JobKind.ERASE)
    with writer.store.lock(key):
        claims = Claims(writer.workspace)
        claims.forget_session(key)
        if announce:
            if session := writer.load(key):
                for turn in session.ledger["turns"]:
                    claims.add_tombstone(turn)
            writer.store.forgotten.add(key)
        tracked = delete_copies(writer, key)
        for copies in writer.copies.values():
            copies.manifest.forget(key)
        writer.store.remove(key)
        writer.team.remove(key)
        (writer.workspace.state / layout.TOLD / key).unlink(missing_ok=True)
        for marks in (writer.store.deferred, Marks(writer.workspace, layout.UNSUMMARIZED)):
            marks.discard(key)
    return tracked


def drop_derived_text(writer: Writer) -> None:
    """Erase now, rather than in the worker, all that was made from text that has left the store."""
    reconcile_and_erase(writer)
    linking.update_links(writer)
    if has_mirror(writer.workspace):
        rebuild_mirror(writer)


def transcript_line(session: Session, what: str) -> Iterator[str]:
    if transcript := session.text.fields.get("transcript"):
        yield f"{transcript}: the client's transcript; gitmem will not read {what} again"


def absent_worktree_line(writer: Writer, session: Session) -> Iterator[str]:
    """Name the session's worktree if git still lists it, but it was moved or its disk is not mounted."""
    home = session.ledger["home"]
    if home and home not in writer.copies and (writer.workspace.common_dir / home / "gitdir").is_file():
        name = home.rpartition("/")[2]
        yield f"Its file in the worktree {name}, which is not where git expects it; delete that file"


def is_own(reader: Reader, key: str) -> bool:
    """Tell whether this clone owns a session: it has it in its store, or a twin of it has published it."""
    published = files.read_state(reader.workspace.state / layout.PUBLISHED)
    return reader.store.path(key).exists() or key in {
        *published.get("stamps", ()),
        *published.get("diverged", ()),
    }


def forget_session(writer: Writer, key: str) -> Iterator[str]:
    """Erase a session everywhere in this clone, and yield the copies that are left."""
    session, own = writer.load_any(key), is_own(writer, key)
    tracked = erase_session(writer, key, announce=own)
    if own and session and (transcript := session.text.fields.get("transcript")):
        with suppress(GitmemError, OSError):  # the turns that no hook has read yet go too
            keep_turns_off_record(writer.workspace, Chat("", key, expanduser(transcript)))
    drop_derived_text(writer)
    yield from (f"{path}: tracked by git; remove it there" for path in tracked)
    if not own:
        yield "Its owner's copy, and other teammates': it is only hidden in this clone"
    if session:
        yield from absent_worktree_line(writer, session)
        yield from transcript_line(session, "it")
    phrases = phrases_of(with_deleted_text(session).text.public()) if session else []
    yield from Traces(writer, phrases, [key], is_whole=True).left(ids=[key[:8]])
