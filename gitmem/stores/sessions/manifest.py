"""What gitmem last saw in one worktree's session/ folder."""

import os
from collections.abc import Container, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from mmap import ACCESS_READ, mmap
from typing import NamedTuple

from gitmem.base import files, layout
from gitmem.base.layout import BANK
from gitmem.base.workspace import Worktree

_HEADER = "gitmem manifest 1\t"


class ManifestEntry(NamedTuple):
    name: str
    key: str = ""  # empty for a file that is not a session
    stamp: str = ""  # empty once the file is gone
    after: str = ""  # the turn that the file continues after
    text: str = ""  # checksum of the file
    stored: str = ""  # checksum of the store's version when the two last agreed


_WIDTH = len(ManifestEntry._fields)


class Manifest:
    """An append-only list, so that a turn costs one line; a name's last line counts.

    It lives in the worktree's git folder, where `git add -f` cannot reach it. Only its marker is in
    session/: when that is gone, git or the user removed the whole folder, and nothing was deleted.
    """

    def __init__(self, worktree: Worktree) -> None:
        self.worktree = worktree
        self.folder = worktree.bank / layout.COPIES
        self._path = worktree.state / layout.MANIFEST

    def lock(self) -> AbstractContextManager[None]:
        return files.locked(self._path.with_name(layout.MANIFEST_LOCK))

    def _rows(self) -> Iterator[list[str]]:
        """One at a time: every command reads them all, and to hold them all is slow."""
        with suppress(FileNotFoundError), self._path.open(encoding="utf-8", errors="replace") as lines:
            for line in lines:
                if len(row := line.removesuffix("\n").split("\t")) == _WIDTH:
                    yield row

    def entries(self) -> dict[str, ManifestEntry]:
        last = {row[0]: ManifestEntry(*row) for row in self._rows()}
        return {name: entry for name, entry in last.items() if entry.stamp}

    def stamps(self, stored: Container[str]) -> dict[str, str]:
        """By name. It is empty, and so matches no file, where the session is not among the `stored`."""
        stamps = {}
        for name, key, stamp, _, _, _ in self._rows():
            if stamp:
                stamps[name] = stamp if key in stored or not key else ""
            else:
                stamps.pop(name, None)
        return stamps

    @contextmanager
    def _mapped(self) -> Iterator[bytes | mmap]:
        """To find a few lines without reading the list: a hook does this at any size."""
        if not (files.stamp(self._path) and self._path.stat().st_size):
            yield b""
            return
        with self._path.open("rb") as stream, mmap(stream.fileno(), 0, access=ACCESS_READ) as content:
            yield content

    def entry(self, name: str) -> ManifestEntry | None:
        with self._mapped() as content:
            return _last_entry(content, name.encode())

    def entries_of(self, key: str) -> dict[str, ManifestEntry]:
        with self._mapped() as content:
            names, at = set(), -1
            while (at := content.find(f"\t{key}\t".encode(), at + 1)) >= 0:
                names.add(content[content.rfind(b"\n", 0, at) + 1 : at])
            entries = [_last_entry(content, name) for name in names]
        return {entry.name: entry for entry in entries if entry and entry.key == key}

    def put(self, *entries: ManifestEntry) -> None:
        with self.lock():
            files.append(self._path, _encode(entries))

    def unchanged(self, key: str) -> bool:
        return all(
            files.stamp(self.folder / name) == entry.stamp for name, entry in self.entries_of(key).items()
        )

    def _marker(self) -> str:
        with self._mapped() as content:
            first = content[:200].decode(errors="replace").partition("\n")[0]
        return first.removeprefix(_HEADER) if first.startswith(_HEADER) else ""

    @property
    def has_marker(self) -> bool:
        """Whether a listed file that is missing can have been deleted on its own."""
        return bool(marker := self._marker()) and (self.folder / marker).exists()

    def mark_folder(self, tracked: set[str]) -> None:
        """A tracked marker would outlive `git clean`, so it is replaced too."""
        with self.lock():
            if self.has_marker and f"{BANK}/{layout.COPIES}/{self._marker()}" not in tracked:
                return
            marker = f".manifest-{os.urandom(4).hex()}"
            present = [entry for entry in self.entries().values() if (self.folder / entry.name).exists()]
            files.write_atomic(self._path, _HEADER + marker + _encode(present))
            files.write_atomic(
                self.folder / marker, "While this file is here, deleting a session file counts.\n"
            )

    def compact(self, listed: int) -> None:
        if self._path.exists() and self._path.stat().st_size > 400 * listed + 50_000:
            with self.lock():
                files.write_atomic(self._path, _HEADER + self._marker() + _encode(self.entries().values()))

    def forget(self, key: str | None = None) -> None:
        """Have files read afresh, because the store may now be behind them."""
        if names := self.entries_of(key) if key else self.entries():
            self.put(*map(ManifestEntry, names))


def _encode(entries: Iterable[ManifestEntry]) -> str:
    return "".join("\n" + "\t".join(entry) for entry in entries)


def _last_entry(content: bytes | mmap, name: bytes) -> ManifestEntry | None:
    start = content.rfind(b"\n" + name + b"\t") + 1
    row = content[start : start + len(name) + 1000].partition(b"\n")[0].decode(errors="replace").split("\t")
    return ManifestEntry(*row) if start and len(row) == _WIDTH and row[2] else None
