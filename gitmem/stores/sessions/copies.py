"""Writing the editable copies of sessions into a worktree's session/ folder.

In a clone without a bank, that folder is in the git folder, and holds only the sessions that the user opened.
"""

from contextlib import suppress
from functools import cached_property
from pathlib import Path

from gitmem.adapters.git.command import Git
from gitmem.adapters.git.config import add_lines
from gitmem.adapters.git.operations import require_no_operation, unfinished_operation
from gitmem.base import files, layout
from gitmem.base.errors import ChangedError, EncodingError, GitmemError
from gitmem.base.layout import BANK
from gitmem.base.text import checksum, local_time, parse_time
from gitmem.base.workspace import Worktree
from gitmem.stores.sessions.manifest import STASHED, Manifest, ManifestEntry
from gitmem.stores.sessions.markdown import SessionText
from gitmem.stores.sessions.session import Session
from gitmem.stores.sessions.store import Store

IN_GIT = f"{BANK}/{layout.COPIES}"
# Git must not see the folder; ripgrep should.
_IGNORE_FILES = {Path(layout.GIT_IGNORE).name: "*\n", Path(layout.SEARCH_IGNORE).name: "!*.md\n"}


class Copies:
    def __init__(self, worktree: Worktree, store: Store) -> None:
        self.worktree, self.store = worktree, store
        self.manifest = Manifest(worktree)
        self.folder = self.manifest.folder
        self._prepared = False

    @cached_property
    def tracked(self) -> set[str]:
        return set() if self.worktree.bankless else Git(self.worktree).tracked(IN_GIT)

    def is_tracked(self, name: str) -> bool:
        return f"{IN_GIT}/{name}" in self.tracked

    @cached_property
    def stashes(self) -> list[tuple[int, set[str]]]:
        """The time of each stash that took files from this folder, and their names."""
        common = self.store.state.parent
        may_have_stash = (common / "logs/refs/stash").exists() or (common / "reftable").exists()
        if self.worktree.bankless or not may_have_stash:
            return []  # which saves a hook from starting git
        found = Git(self.worktree).stashed_untracked(IN_GIT)
        return [(when, {path.removeprefix(f"{IN_GIT}/") for path in paths}) for when, paths in found]

    def is_stashed(self, name: str) -> bool:
        """Return whether a file is away in a stash. Writing it would make `git stash pop` fail."""
        return not files.stamp(self.folder / name) and any(name in names for _, names in self.stashes)

    def in_step(self, key: str, own_name: str, stored: bool) -> bool:
        """Return whether a session's files in this worktree are all as gitmem last saw them."""
        listed = self.manifest.entries_of(key)
        unlisted = own_name and own_name not in listed and files.stamp(self.folder / own_name)
        if unlisted or (listed and not stored):
            return False
        return all(entry.has_stamp(files.stamp(self.folder / name)) for name, entry in listed.items())

    def unreadable(self) -> set[str]:
        """Return the sessions whose file is not UTF-8, and so may hold edits that the store lacks."""
        keys = set()
        for name, entry in self.manifest.entries().items():
            if entry.key and files.stamp(self.folder / name) not in ("", entry.stamp):
                try:
                    files.read_text(self.folder / name)
                except EncodingError:
                    keys.add(entry.key)
        return keys

    def prepare(self) -> None:
        if self._prepared:
            return
        if not self.worktree.in_bank(layout.COPIES):
            raise GitmemError(
                f"{self.folder} is behind a symlink; make it a plain folder, then run `git mem restore`"
            )
        if not self.worktree.bankless:
            self._hide_from_git()
        self.manifest.mark_folder(self.tracked, self.is_stashed)
        self._prepared = True

    def _hide_from_git(self) -> None:
        for name, text in _IGNORE_FILES.items():
            if self._is_free(name):
                files.write_atomic(self.folder / name, text)
        if "*" not in files.read_or_empty(self.folder / ".gitignore").split():
            add_lines(self.store.state.parent / "info/exclude", [f"/{IN_GIT}/"])

    def remove_all(self) -> int:
        """Delete gitmem's untracked files, and count the copies among them. No session counts as deleted.

        A file with text that the store lacks stays, and so do the files that hide it from git.
        """
        if not self.worktree.in_bank(layout.COPIES):
            return 0
        removed = 0
        for name, entry in self.manifest.entries().items():
            if entry.key and entry.stamp == files.stamp(self.folder / name) and not self.is_tracked(name):
                self.manifest.put(ManifestEntry(name))
                (self.folder / name).unlink()
                removed += 1
        self._remove_untracked(Path(layout.RECENT).name)
        self.manifest.unmark_folder()
        below = sorted(self.folder.rglob("*"), reverse=True)  # a folder comes after its files
        left = {str(path.relative_to(self.folder)) for path in below if not path.is_dir()}
        if all(name in _IGNORE_FILES or self.is_tracked(name) for name in left):
            self._remove_untracked(*_IGNORE_FILES)
        for path in (*below, self.folder):
            with suppress(OSError):
                path.rmdir()
        return removed

    def _remove_untracked(self, *names: str) -> None:
        for name in names:
            if not self.is_tracked(name):
                (self.folder / name).unlink(missing_ok=True)

    def write(self, session: Session, even_tracked: bool = False, opening: bool = False) -> bool:
        """Update a session's copy, or return False if it holds a hand edit. The caller holds the lock.

        Without a bank, a session gets its first copy only when the user is `opening` it.
        """
        ledger = session.ledger
        exists = bool(ledger["name"] and files.stamp(self.folder / ledger["name"]))
        entry = self.manifest.entries_of(session.key).get(ledger["name"]) if exists else None
        if self.worktree.bankless and not (entry or opening):
            return True
        if entry and entry.stamp != files.stamp(self.folder / entry.name):
            return False
        if not session.has_content or (entry and entry.stored == checksum(session.copy_text())):
            return True
        if ledger["name"] and self.is_stashed(ledger["name"]):
            return True  # it catches up when it comes back
        self.prepare()
        may_rewrite = even_tracked and not unfinished_operation(self.worktree)
        if entry and not may_rewrite and self.is_tracked(ledger["name"]):
            # Adding to a tracked file would dirty the tree, so the session goes on in a new one.
            frozen = SessionText.parse(files.read_text(self.folder / ledger["name"]))
            ledger["after"], ledger["name"] = session.last_number_in(frozen) or 0, ""
        elif ledger["name"] and not self._may_keep_name(ledger["name"], is_listed=bool(entry)):
            ledger["name"] = ""
        text = session.copy_text()
        with self.manifest.lock():
            if not ledger["name"]:
                ledger["name"] = self._free_name(usual_name(session))
                self.store.save(session)
            seen = entry.stamp if entry and entry.name == ledger["name"] else ""
            try:
                files.write_atomic(path := self.folder / ledger["name"], text, replaces=seen)
            except ChangedError:
                return False
            stamp = files.stamp(path)
        agreed = checksum(text)
        entry = ManifestEntry(ledger["name"], session.key, stamp, str(ledger["after"]), agreed, agreed)
        self.manifest.put(entry)
        return True

    def _may_keep_name(self, name: str, is_listed: bool) -> bool:
        """Return whether a session's file may be written again under the name that it had."""
        if not self.worktree.in_bank(f"{layout.COPIES}/{name}"):
            return False
        if files.stamp(self.folder / name):
            return is_listed
        if not self.is_tracked(name):
            return True
        # Only if the user removed it, and not a sparse checkout, a merge or the like.
        is_removed = f"{IN_GIT}/{name}" in Git(self.worktree).changed(IN_GIT)
        return is_removed and not unfinished_operation(self.worktree)

    def move(self, key: str, name: str, folder: str) -> str:
        """Move all of a session's files into a folder, and return the new name of the one called `name`."""
        if not self.worktree.in_bank(f"{layout.COPIES}/{folder}"):
            raise GitmemError(f"{self.folder / folder} is behind a symlink; make it a plain folder")
        files.make_private_folder(self.folder / folder)
        moved, entries = {}, self.manifest.entries_of(key)
        if any(map(self.is_tracked, entries)):
            require_no_operation(self.worktree)
        for entry in entries.values():
            if not entry.name.startswith(folder) and entry.stamp != STASHED:
                target = moved[entry.name] = self._free_name(folder + entry.name.rpartition("/")[2])
                (self.folder / entry.name).rename(self.folder / target)
                renamed = entry._replace(name=target, stamp=files.stamp(self.folder / target))
                self.manifest.put(renamed, ManifestEntry(entry.name))
        return moved.get(name, name)

    def _free_name(self, wanted: str) -> str:
        return next(filter(self._is_free, files.numbered_names(wanted.removesuffix(".md"))))

    def _is_free(self, name: str) -> bool:
        return not (files.stamp(self.folder / name) or self.is_tracked(name) or self.is_stashed(name))


def usual_name(session: Session) -> str:
    started = parse_time(session.text.fields.get("started")) or 0
    return f"{local_time(started, '%Y-%m-%d_%H%M')}_{session.key[:8]}.md"
