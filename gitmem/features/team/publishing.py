"""Working out what this clone's shared ref should hold."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from gitmem.adapters.git.remote import tree_files
from gitmem.base import files
from gitmem.base.errors import GitError
from gitmem.features.team import versions, wire
from gitmem.features.team.identity import family_of, inherited_sessions
from gitmem.features.team.own_ref import OwnRef, key_of, session_path
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions.claims import Claims
from gitmem.stores.sessions.session import Session


def is_emptied(writer: Writer, key: str) -> bool:
    """Tell whether the user has deleted one of this clone's sessions, or made all of it private."""
    session = writer.load(key)
    return bool(session and not session.public().has_content)


class _Unsent(NamedTuple):
    session: Session
    blob: str | None  # of the version that the ref holds


class Publication:
    """What one sync sends: the changes that bring the ref up to date with the store."""

    def __init__(self, writer: Writer, own: OwnRef, everything: bool) -> None:
        self.writer, self.own = writer, own
        self.stamps: dict[str, str] = {}  # for each session that the ref will hold, the stamp of its file
        self.changed: dict[str, bytes] = {}  # by session
        self.diverged = set(own.diverged)
        self.withheld = 0  # imported sessions that only --all sends
        # The user may have removed text from these, so the ref keeps what it has of them, and gets no more.
        self.unreadable = {key for copies in writer.copies.values() for key in copies.unreadable()}
        edited = writer.store.edited.stamps()
        self.edited = {key: edited[key] for key in edited.keys() - self.unreadable}
        self.sends_imported = False
        self._takes_text_back = False
        listed = own.blobs_of(own.commit)
        reclaimed = {key for keys in inherited_sessions(writer.workspace).values() for key in keys}
        # A reclaimed session stays in the ref that first had it, and nothing else there is touched.
        self._answers_for: Callable[[str], bool] = (
            own.reclaimed.__contains__
            if own.is_inherited
            else lambda key: key not in reclaimed or session_path(key) in listed
        )
        unsent = list(self._unsent(listed, everything))
        published = own.git.blobs([each.blob for each in unsent if each.blob])
        for session, blob in unsent:
            self._add(session, next(published) if blob else None)
        # A session that the store lacks is a twin's, or was lost. Neither is the user's taking it back.
        stored, claims = writer.store.key_set(), Claims(writer.workspace)
        for key in (key_of(path) for path in listed if path.startswith("sessions/")):
            if not self._answers_for(key) or (key not in stored and not claims.is_forgotten(key)):
                self.stamps[key] = ""
        self.diverged &= stored | self.stamps.keys()
        fixed = {f"forgotten/{key}": b"" for key in filter(self._answers_for, writer.store.forgotten.all())}
        if own.is_inherited:
            fixed |= {path: b"" for path in listed if path.startswith("forgotten/")}
        fixed["version"] = f"{wire.FORMAT}\n".encode()
        self._added = {path: fixed[path] for path in fixed if path not in listed}
        self._removed = listed.keys() - fixed.keys() - set(map(session_path, self.stamps))

    def _unsent(self, listed: dict[str, str], everything: bool) -> Iterator[_Unsent]:
        """Choose the stored sessions that the ref will hold, and yield those that may have changed."""
        store = self.writer.store
        for key in filter(self._answers_for, store.all_keys()):
            stamp, blob = files.stamp(store.path(key)), listed.get(session_path(key))
            if blob and self.own.stamps.get(key) == stamp:
                self.stamps[key] = stamp
            elif not ((session := self.writer.load(key)) and session.public().has_content):
                if blob and key in self.diverged and key not in self.edited:
                    self.stamps[key] = stamp  # a twin has restored it
                else:
                    self.diverged.discard(key)
            elif key in self.unreadable:
                if blob:
                    self.stamps[key] = ""
            elif key in self.diverged and not blob:
                continue  # a twin has withdrawn it
            elif session.ledger["imported"] and not (everything or blob):
                self.withheld += 1
            else:
                self.stamps[key] = stamp
                self.sends_imported |= session.ledger["imported"] and not blob
                yield _Unsent(session, blob)

    def _add(self, session: Session, published: bytes | None) -> None:
        key, content = session.key, wire.outgoing(self.writer.workspace, session)
        if published and self.own.is_inherited and wire.says_the_same(key, published, content):
            content = published
        if published and published != content:
            old, new = wire.incoming(key, published, ""), wire.incoming(key, content, "")
            if old and new and key in self.diverged:
                merged = versions.joined(new, old, key in self.edited)
                if merged is not new:
                    self._replace(key, published, wire.outgoing(self.writer.workspace, merged))
                    return
            # The mark alone would do, but a restored backup or a lost folder leaves none.
            self._takes_text_back |= not (old and new) or versions.loses_text(old, new)
        self.diverged.discard(key)
        self._replace(key, published, content)

    def _replace(self, key: str, published: bytes | None, content: bytes) -> None:
        if content != published:
            self.changed[key] = content
            self._takes_text_back |= key in self.edited or key in self.diverged

    def write_commit(self) -> str:
        base = self.own.commit
        changes: dict[str, bytes | None] = {session_path(key): text for key, text in self.changed.items()}
        changes |= self._added | dict.fromkeys(self._removed)
        if base and not changes:
            return base
        # After an erasure, no history may keep the old text.
        parent = None if self._removed or self._takes_text_back else base
        return self.own.engine.write_commit(base, changes.items(), parent)

    def left_behind(self, refs: dict[str, str]) -> Iterator[str]:
        """Yield those of the refs that are of this clone's family and hold text that it has taken back."""
        store = self.writer.store
        stored, taken_back = store.key_set(), {*store.forgotten.all(), *self.edited}
        for ref in (ref for ref in refs if family_of(ref) == family_of(self.own.ref)):
            try:
                keys = {key_of(file.path) for file in tree_files(self.own.git, refs[ref])}
            except GitError:
                continue  # receiving has named it
            if keys & taken_back or any(is_emptied(self.writer, key) for key in keys & stored):
                yield ref
