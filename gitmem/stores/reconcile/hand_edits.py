"""Taking up what the user did in session/: edited, deleted, moved and new files."""

import re
from collections.abc import Callable
from functools import cached_property

from gitmem.adapters.git.command import Git
from gitmem.adapters.git.operations import unfinished_operation
from gitmem.base import files, layout, skipped
from gitmem.base.errors import EncodingError
from gitmem.base.private import keep_private
from gitmem.base.sanitize import sanitize
from gitmem.base.settings import REDACT_SECRETS
from gitmem.base.text import checksum
from gitmem.base.workspace import Workspace
from gitmem.stores.queue.jobs import JobKind, Queue
from gitmem.stores.sessions.claims import Claims
from gitmem.stores.sessions.copies import IN_GIT, Copies
from gitmem.stores.sessions.ids import session_key
from gitmem.stores.sessions.manifest import STASHED, ManifestEntry, is_marker
from gitmem.stores.sessions.markdown import SessionText
from gitmem.stores.sessions.session import Session, start_of

FILE_LIMIT = 32 * 1024 * 1024
_UNTIL_READABLE = "Until then, your edits to it do not count"


class HandEdits:
    """One pass over one worktree's session/ folder, which compares it with the manifest."""

    def __init__(
        self, workspace: Workspace, copies: Copies, load: Callable[[str, bool], Session | None], wait: float
    ) -> None:
        self.workspace, self.copies, self.load, self.wait = workspace, copies, load, wait
        self.store, self.manifest, self.git = copies.store, copies.manifest, Git(copies.worktree)

    def take_all(self) -> None:
        if not self.copies.worktree.in_bank(layout.COPIES):
            return
        listed = self.manifest.stamps(self.store.key_set())
        present = files.markdown_stamps(self.copies.folder)
        unlike = {name for name, _ in listed.items() ^ present.items()}
        if unlike and unfinished_operation(self.copies.worktree):
            # Git may be half way through changing these. They are looked at when it has finished.
            unlike -= {path.removeprefix(f"{IN_GIT}/") for path in self.git.staged(IN_GIT)}
        missing = sorted(name for name in unlike.difference(present) if listed[name] != STASHED)
        gone = [entry for name in missing if (entry := self.manifest.entry(name))]
        if differing := sorted(name for name in unlike if name in present and name[0] != "_"):
            self.copies.prepare()
        for name in differing:
            self._take_file(name)
        for entry in gone:
            if not self._is_there(entry.name):  # a listing can miss a file that a hook is replacing
                self._take_removal(entry)
        self.manifest.compact(len(listed))

    def _is_there(self, name: str) -> bool:
        path = self.copies.worktree.in_bank(f"{layout.COPIES}/{name}")
        return bool(path and path.is_file())

    def _take_file(self, name: str) -> None:
        path = self.copies.folder / name
        stamp = files.stamp(path)
        try:
            text = files.read_text(path) if stamp and path.stat().st_size <= FILE_LIMIT else ""
        except EncodingError as error:
            # Its stamp stays unlike the manifest's, so nothing writes over it, and it is tried again.
            skipped.add(error, f"{path} is not a readable session: it is {error.problem}. {_UNTIL_READABLE}")
            return
        copy = _parse(text)
        before = self.manifest.entry(name)
        key = _key_of(copy, name, before)
        if key and Claims(self.workspace).is_forgotten(key):
            self.manifest.put(ManifestEntry(name, "", stamp))
            return
        if key:
            with self.store.lock(key, self.wait):
                # A hook may have rewritten the file since; then this reading is out of date.
                if files.stamp(path) != stamp:
                    return
                entry = self.manifest.entry(name)
                seen = ManifestEntry(name, key, stamp, str(start_of(copy)), checksum(text))
                self.manifest.put(self._take_text(seen, copy, entry if entry and entry.key == key else None))
        if before and before.key and before.key != key:
            self._delete(before)
        if not key:
            self.manifest.put(ManifestEntry(name, "", stamp))

    def _take_text(
        self, seen: ManifestEntry, copy: SessionText, entry: ManifestEntry | None
    ) -> ManifestEntry:
        here, session = self.copies.worktree.name, self.load(seen.key, entry is not None)
        # Loading forgets the entry if the session had to be recovered.
        entry = entry and self.manifest.entry(seen.name)
        if session is None:
            agent = copy.fields.get("agent", "claude")
            session = Session.new(seen.key, agent, author="", home=here, imported=True)
            session.ledger["name"], session.ledger["after"] = seen.name, start_of(copy)
        elif not entry and self._is_spare_copy(session, seen):
            return ManifestEntry(seen.name, "", seen.stamp)
        elif entry and entry.text == seen.text:
            if entry.stamp == STASHED:
                self.store.stale.add(seen.key)  # the chat may have gone on meanwhile
            return entry._replace(stamp=seen.stamp)
        else:
            came_back = session.ledger["deleted"] and not entry and start_of(copy) < session.ledger["after"]
            if came_back and (session.ledger["home"] == here or not self.copies.is_tracked(seen.name)):
                session.undelete()
                self.store.save(session)
            if self._is_checkout(seen.name, entry):
                in_step = session.last_number_in(copy) in (None, session.ledger["last_number"])
                stored = checksum(session.copy_text()) if in_step else ""
                return entry._replace(stamp=seen.stamp) if entry else seen._replace(stored=stored)
            if checksum(session.copy_text()) == seen.text:
                return seen._replace(stored=seen.text)
            self._erase_later(session)
        text = sanitize(copy.render(), self.workspace.settings[REDACT_SECRETS], keep_private)
        behind = session.take_edit(SessionText.parse(text))
        self.store.save(session)
        return seen._replace(stored="" if behind else checksum(session.copy_text()))

    def _erase_later(self, session: Session) -> None:
        Queue(self.workspace).add(JobKind.ERASE)
        self.store.edited.add(session.key)

    def _is_spare_copy(self, session: Session, seen: ManifestEntry) -> bool:
        """Tell whether a file is a backup beside the session's own, which must not undo the edits to that."""
        ledger = session.ledger
        same_part = (ledger["home"], str(ledger["after"])) == (self.copies.worktree.name, seen.after)
        own = self.copies.folder / ledger["name"]
        beside_own = same_part and ledger["name"] != seen.name and own.is_file()
        return beside_own and not self.copies.is_tracked(seen.name)

    @cached_property
    def _uncommitted(self) -> set[str]:
        return self.git.changed(IN_GIT)

    @cached_property
    def _ever_tracked(self) -> set[str]:
        return self.git.ever_tracked(IN_GIT)

    def _is_checkout(self, name: str, entry: ManifestEntry | None) -> bool:
        path = f"{IN_GIT}/{name}"
        if not self.copies.is_tracked(name):
            return False
        if path in self._uncommitted:
            return self.git.is_checked_out_from_a_commit(path)
        # An edit that was committed at once is told apart by descending from the version last seen.
        versions = self.git.earlier_versions(path) if entry else []
        texts = (version.decode("utf-8-sig", "replace").replace("\r\n", "\n") for version in versions)
        return not (entry and entry.text in map(checksum, texts))

    def _take_removal(self, entry: ManifestEntry) -> None:
        if entry.stamp == STASHED or self._is_stashed(entry):
            self.manifest.put(entry._replace(stamp=STASHED))
            return
        if entry.key and self.manifest.has_marker and not self._removed_by_git(entry.name):
            self._delete(entry)
        self.manifest.put(ManifestEntry(entry.name))

    def _is_stashed(self, entry: ManifestEntry) -> bool:
        """Tell whether a stash took the file. One that was applied since, and kept, holds it too."""
        if not self.manifest.has_marker:
            return self.copies.is_stashed(entry.name)
        # The marker is here, so only a stash of single files can have done it, after their last change.
        since = int(files.modified_at(entry.stamp))
        later = (names for when, names in self.copies.stashes if when >= since)
        return any(entry.name in names and not any(map(is_marker, names)) for names in later)

    def _removed_by_git(self, name: str) -> bool:
        path = f"{IN_GIT}/{name}"
        if self.copies.is_tracked(name):
            return path not in self._uncommitted  # outside a sparse checkout
        return path in self._ever_tracked and path not in self._uncommitted

    def _delete(self, entry: ManifestEntry) -> None:
        with self.store.lock(entry.key, self.wait):
            session = self.load(entry.key, True)
            if session is None:
                return
            entries, folder = self.manifest.entries_of(entry.key), self.copies.folder
            same_part = [name for name, other in entries.items() if other.after == entry.after]
            twins = [name for name in same_part if name != entry.name and files.stamp(folder / name)]
            if not twins:
                session.delete()
                self._erase_later(session)
            elif (session.ledger["home"], session.ledger["name"]) == (self.copies.worktree.name, entry.name):
                session.ledger["name"] = twins[0]
            self.store.save(session)


def _key_of(copy: SessionText, name: str, entry: ManifestEntry | None) -> str:
    """Return the key of the session in a file, or nothing. Without a header, its turns still identify it."""
    if named := copy.fields.get("session_id", "").strip("\"'"):
        return session_key(named)
    if not (copy.turns or copy.summary):
        return ""
    return (entry and entry.key) or session_key(re.split(r"[_/]", name[:-3])[-1])


def _parse(text: str) -> SessionText:
    """Parse a copy. A private block that opens in the header goes on in the body, so its tag moves there."""
    # A line pasted from a web page has no-break spaces, which would keep it from being a turn or a heading.
    text = re.sub(r"(?m)^[ \xa0]*(?:-|##)\xa0.*", lambda line: line[0].replace("\xa0", " "), text)
    header, separator, body = text.partition("\n---\n")
    left_open = header.lower().count("<private>") > header.lower().count("</private>")
    if separator and header.lstrip().startswith("---") and left_open:
        text = re.sub("(?i)<private>", "", header) + f"{separator}<private>\n{body}"
    return SessionText.parse(text)
