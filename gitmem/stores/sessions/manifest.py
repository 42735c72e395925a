"""What gitmem last saw in one worktree's session/ folder."""

import os
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from mmap import ACCESS_READ, mmap
from typing import NamedTuple

from gitmem.base import files, layout
from gitmem.base.layout import BANK
from gitmem.base.workspace import Worktree

_HEADER = "gitmem manifest 1\t"
_MARKER_TEXT = "While this file is here, deleting a session file counts.\n"
# The stamp of a file that `git stash --all` took. Its entry stays, to know the file when it comes back.
STASHED = "stashed"
_LONGEST_LINE = 5000  # bytes
_LONG_BYTES, _LATEST_BYTES = 300_000, 30_000  # about 2,000 files, and 200


class ManifestEntry(NamedTuple):
    name: str
    key: str = ""  # empty for a file that is not a session
    stamp: str = ""  # empty once the file is gone
    after: str = ""  # the turn that the file continues after
    text: str = ""  # checksum of the file
    stored: str = ""  # checksum of the store's version when the two last agreed

    def has_stamp(self, stamp: str) -> bool:
        return self.stamp == (stamp or STASHED)


_WIDTH = len(ManifestEntry._fields)


class Manifest:
    """An append-only list of files, so that a turn costs one line. The last line for a name counts.

    It lives in the worktree's git folder, where `git add -f` cannot reach it. Only its marker file is in
    session/. If the marker is gone, the whole folder was removed, which does not count as deleting sessions.
    """

    def __init__(self, worktree: Worktree) -> None:
        self.worktree = worktree
        self.folder = worktree.bank / layout.COPIES
        self._path = worktree.state / (layout.OPENED_MANIFEST if worktree.bankless else layout.MANIFEST)

    def lock(self) -> AbstractContextManager[None]:
        return files.locked(self._path.with_name(layout.MANIFEST_LOCK))

    def _rows(self) -> Iterator[list[str]]:
        """Yield the rows one at a time, because every command reads them all and a list of them is slow."""
        with suppress(FileNotFoundError), self._path.open(encoding="utf-8", errors="replace") as lines:
            for line in lines:
                if len(row := line.removesuffix("\n").split("\t")) == _WIDTH:
                    yield row

    def entries(self) -> dict[str, ManifestEntry]:
        last = {row[0]: ManifestEntry(*row) for row in self._rows()}
        return {name: entry for name, entry in last.items() if entry.stamp}

    def stamps(self, stored: Container[str]) -> dict[str, str]:
        """Return each file's stamp by name. It is "", which no file has, if `stored` lacks the session."""
        stamps = {}
        for name, key, stamp, _, _, _ in self._rows():
            if stamp:
                stamps[name] = stamp if key in stored or not key or stamp == STASHED else ""
            else:
                stamps.pop(name, None)
        return stamps

    @contextmanager
    def _mapped(self) -> Iterator[bytes | mmap]:
        """Map the list into memory, so that a hook can find a few lines without reading it all."""
        if not files.size_at(files.stamp(self._path)):
            yield b""
            return
        with self._path.open("rb") as stream, mmap(stream.fileno(), 0, access=ACCESS_READ) as content:
            yield content

    def entry(self, name: str) -> ManifestEntry | None:
        with self._mapped() as content:
            return _last_entry(content, name.encode())

    def entries_of(self, key: str) -> dict[str, ManifestEntry]:
        with self._mapped() as content:
            entries = [_last_entry(content, name) for name in _last_lines_with(content, key)]
        return {entry.name: entry for entry in entries if entry and entry.key == key}

    def put(self, *entries: ManifestEntry) -> None:
        with self.lock():
            files.append(self._path, _encode(entries))

    def unchanged(self, key: str) -> bool:
        def is_as_seen(entry: ManifestEntry | None) -> bool:
            if not (entry and entry.key == key):
                return True  # the file is no longer this session's
            return entry.has_stamp(files.stamp(f"{self.folder}/{entry.name}"))

        with self._mapped() as content:
            # Only a line that differs from its file is worth the search for a later line with its name.
            return all(
                is_as_seen(_entry_at(content, start)) or is_as_seen(_last_entry(content, name))
                for name, start in _last_lines_with(content, key).items()
            )

    @property
    def is_long(self) -> bool:
        """Whether it lists so many files that a search would spend most of its time on checking them."""
        return files.size_at(files.stamp(self._path)) > _LONG_BYTES

    def latest_unchanged(self) -> bool:
        """Tell whether the files that were written last, which are those that people edit, are unchanged."""
        with self._mapped() as content:
            rows = (
                line.split("\t") for line in content[-_LATEST_BYTES:].decode(errors="replace").split("\n")[1:]
            )
        latest = {row[0]: ManifestEntry(*row) for row in rows if len(row) == _WIDTH}
        return all(e.has_stamp(files.stamp(f"{self.folder}/{e.name}")) for e in latest.values() if e.stamp)

    def _marker(self) -> str:
        with self._mapped() as content:
            first = content[:200].decode(errors="replace").partition("\n")[0]
        return first.removeprefix(_HEADER) if first.startswith(_HEADER) else ""

    @property
    def has_marker(self) -> bool:
        """Whether the marker is in session/, so that a missing file counts as deleted on purpose."""
        return bool(marker := self._marker()) and (self.folder / marker).exists()

    def mark_folder(self, tracked: set[str], is_stashed: Callable[[str], bool]) -> None:
        """Put a marker in session/ if it has none, or only a tracked one, which would outlive `git clean`."""
        with self.lock():
            if self.has_marker and f"{BANK}/{layout.COPIES}/{self._marker()}" not in tracked:
                return
            marker = os.path.basename(layout.FOLDER_MARK).replace("*", os.urandom(4).hex())
            kept = []
            for entry in self.entries().values():
                if (self.folder / entry.name).exists():
                    kept.append(entry)
                elif is_stashed(entry.name):
                    kept.append(entry._replace(stamp=STASHED))
            files.write_atomic(self._path, _HEADER + marker + _encode(kept))
            files.write_atomic(self.folder / marker, _MARKER_TEXT)

    def unmark_folder(self) -> None:
        """Remove the marker, after which no missing file counts as deleted."""
        if self.has_marker:
            (self.folder / self._marker()).unlink()

    def compact(self, listed: int) -> None:
        if files.size_at(files.stamp(self._path)) > 400 * listed + 50_000:
            with self.lock():
                files.write_atomic(self._path, _HEADER + self._marker() + _encode(self.entries().values()))

    def forget(self, key: str | None = None) -> None:
        """Drop one session's entries, or all, so that their files are read again."""
        if names := self.entries_of(key) if key else self.entries():
            self.put(*map(ManifestEntry, names))


def is_marker(name: str) -> bool:
    return name.startswith(os.path.basename(layout.FOLDER_MARK).removesuffix("*"))


def _encode(entries: Iterable[ManifestEntry]) -> str:
    return "".join("\n" + "\t".join(entry) for entry in entries)


def _last_lines_with(content: bytes | mmap, key: str) -> dict[bytes, int]:
    """Return the names of the files that a session has had, each with the start of its last line for that."""
    starts, at = {}, -1
    while (at := content.find(f"\t{key}\t".encode(), at + 1)) >= 0:
        start = content.rfind(b"\n", 0, at) + 1
        starts[content[start:at]] = start
    return starts


def _entry_at(content: bytes | mmap, start: int) -> ManifestEntry | None:
    line = content[start : start + _LONGEST_LINE].partition(b"\n")[0]
    row = line.decode(errors="replace").split("\t")
    entry = ManifestEntry(*row) if start and len(row) == _WIDTH else None
    return entry if entry and entry.stamp else None


def _last_entry(content: bytes | mmap, name: bytes) -> ManifestEntry | None:
    return _entry_at(content, content.rfind(b"\n" + name + b"\t") + 1)
