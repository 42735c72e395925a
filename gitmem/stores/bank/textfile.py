"""Rewriting a tracked bank file. Lines that are not replaced keep their exact bytes."""

import re
import stat
from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path

from gitmem.base import files
from gitmem.base.errors import GitmemError
from gitmem.base.workspace import Worktree

FILE_LIMIT = 8 * 1024 * 1024
_NEW_FILE_MODE = 0o644


def bank_file(worktree: Worktree, name: str) -> Path:
    """Return the path of a bank file, existing or not. Refuse one that is too large or leads elsewhere."""
    path = worktree.in_bank(name)
    if path is None:
        raise GitmemError(f"{worktree.bank / name} leads out of the bank; replace the symlink with a file")
    if path.is_file() and path.stat().st_size > FILE_LIMIT:
        raise GitmemError(f"{path} is over {FILE_LIMIT >> 20} MB; split it")
    return path


def with_fences(lines: list[str]) -> Iterator[tuple[str, bool]]:
    """Yield each line of Markdown, and whether it belongs to a fenced code block."""
    fence = ""
    for line in lines:
        mark = re.match(r"\s*(`{3,}(?!.*`)|~{3,})", line)
        yield line, bool(fence or mark)
        if mark and not fence:
            fence = mark[1]
        elif mark and mark[1].startswith(fence) and line.strip() == mark[1]:
            fence = ""


class TextFile:
    """A file as a list of lines without their line ends. A file that does not exist is empty."""

    def __init__(self, place: Worktree | Path, name: str) -> None:
        """Read the file `name` from a worktree's bank, or from a plain folder."""
        self.name, self.path = name, place / name if isinstance(place, Path) else bank_file(place, name)
        self._stamp, self.exists = files.stamp(self.path), self.path.is_file()
        self._read = self.path.read_bytes() if self.exists else b""
        text = files.decode(self._read, self.path)
        self._encoding = "utf-8-sig" if self._read.startswith(BOM_UTF8) else "utf-8"
        self._raw: list[str] = re.findall(r"[^\n]*\n|[^\n]+", text)
        self._newline = "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"

    @property
    def lines(self) -> list[str]:
        return [line.rstrip("\r\n") for line in self._raw]

    def replace(self, start: int, end: int, lines: list[str]) -> None:
        if lines and start and not self._raw[start - 1].endswith("\n"):
            self._raw[start - 1] += self._newline
        self._raw[start:end] = [line + self._newline for line in lines]

    def append(self, lines: list[str]) -> None:
        """Add lines at the end, after a blank line."""
        gap = [""] if self._raw and self._raw[-1].strip() else []
        self.replace(len(self._raw), len(self._raw), [*gap, *lines])

    def save(self) -> bool:
        """Write the file if it changed, and return whether it did."""
        content = "".join(self._raw).encode(self._encoding, "replace")
        if content == self._read:
            return False
        self.path.parent.mkdir(parents=True, exist_ok=True)
        mode = stat.S_IMODE(self.path.stat().st_mode) if self.exists else _NEW_FILE_MODE
        files.write_atomic(self.path, content, mode, replaces=self._stamp)
        self._read, self._stamp, self.exists = content, files.stamp(self.path), True
        return True
