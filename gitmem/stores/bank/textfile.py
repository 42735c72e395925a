"""Rewriting a tracked bank file. Lines that are not replaced keep their exact bytes."""

import re
import stat
from pathlib import Path

from gitmem.base import files
from gitmem.base.errors import GitmemError
from gitmem.base.workspace import Worktree

FILE_LIMIT = 8 * 1024 * 1024
_BOM = "\ufeff"
_NEW_FILE_MODE = 0o644


def bank_file(worktree: Worktree, name: str) -> Path:
    """The path of a file that may be read or written, whether or not it exists."""
    path = worktree.in_bank(name)
    if path is None:
        raise GitmemError(f"{worktree.bank / name} leads out of the bank; replace the symlink with a file")
    if path.is_file() and path.stat().st_size > FILE_LIMIT:
        raise GitmemError(f"{path} is over {FILE_LIMIT >> 20} MB; split it")
    return path


class TextFile:
    """`lines` have no line ends. A file that does not exist is empty."""

    def __init__(self, place: Worktree | Path, name: str) -> None:
        """In a worktree's bank, or in a plain folder."""
        self.name, self.path = name, place / name if isinstance(place, Path) else bank_file(place, name)
        self.exists = self.path.is_file()
        self._read = self.path.read_bytes() if self.exists else b""
        text = self._read.decode(errors="surrogateescape")
        self._bom = _BOM if text.startswith(_BOM) else ""
        self._raw: list[str] = re.findall(r"[^\n]*\n|[^\n]+", text.removeprefix(_BOM))
        self._newline = "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"

    @property
    def lines(self) -> list[str]:
        return [line.rstrip("\r\n") for line in self._raw]

    def replace(self, start: int, end: int, lines: list[str]) -> None:
        if lines and start and not self._raw[start - 1].endswith("\n"):
            self._raw[start - 1] += self._newline
        self._raw[start:end] = [line + self._newline for line in lines]

    def append(self, lines: list[str]) -> None:
        """After a blank line."""
        gap = [""] if self._raw and self._raw[-1].strip() else []
        self.replace(len(self._raw), len(self._raw), [*gap, *lines])

    def save(self) -> bool:
        """Returns whether anything changed."""
        content = (self._bom + "".join(self._raw)).encode(errors="surrogateescape")
        if content == self._read:
            return False
        self.path.parent.mkdir(parents=True, exist_ok=True)
        files.write_atomic(
            self.path, content, stat.S_IMODE(self.path.stat().st_mode) if self.exists else _NEW_FILE_MODE
        )
        self._read, self.exists = content, True
        return True
