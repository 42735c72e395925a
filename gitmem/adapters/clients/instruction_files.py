"""Instruction files: those, such as CLAUDE.md and AGENTS.md, that a client gives its model by itself.

Each client's `instructions.py` says which ones it reads. Where that is in doubt, a file counts as unread: a
fact that is given twice costs a line, and one that is never given is lost.
"""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from gitmem.adapters.clients.interface import HookCall, hook_call_of
from gitmem.base.folders import start_of_file
from gitmem.base.markdown import prose_lines


class InstructionFile(NamedTuple):
    path: Path
    text: str  # as much of it as the model gets


class Instructions(ABC):
    """The instruction files of a chat that begins in `folder`."""

    def __init__(self, folder: Path) -> None:
        self.folder = Path(os.path.realpath(folder))

    @abstractmethod
    def at_start(self) -> list[InstructionFile]:
        """Return the files that the client reads as the chat starts, going by its rules and settings."""

    def on_demand(self) -> list[Path]:
        """Return the client's other files of this kind, which the model may come to read."""
        return []

    def on_record(self, call: HookCall) -> list[InstructionFile] | None:
        """Return what the transcript shows the model to have got, or None if it does not tell."""
        return None

    def reach_subagent(self, call: HookCall) -> bool:
        """Tell whether the subagent that is starting gets the files too."""
        return True

    def folders_from_root(self) -> list[Path]:
        """Return the folders from the worktree's root down to the chat's, or that alone outside git."""
        upwards = [self.folder, *self.folder.parents]
        root = next((place for place, each in enumerate(upwards) if os.path.exists(each / ".git")), 0)
        return upwards[root::-1]


def _if_below(folder: Path, name: str) -> Path | None:
    return folder / name if is_inside(folder / name, folder.resolve()) else None


class NamedInstructions(Instructions):
    """Files with fixed names: the user's, and those from the worktree's root down to the chat's folder."""

    CLIENT: str
    USERS_NAMES: tuple[str, ...] = ()
    NAMES: tuple[str, ...]
    FIRST_HIDES_OTHERS = False  # within one folder
    IMPORT_HOPS = 0  # how far the client follows `@path` from file to file

    def _by_folder(self) -> list[list[Path]]:
        users = [Path(hook_call_of(self.CLIENT).user_folder(), name) for name in self.USERS_NAMES]
        return [users, *([folder / name for name in self.NAMES] for folder in self.folders_from_root())]

    def at_start(self) -> list[InstructionFile]:
        present = (list(filter(Path.is_file, paths)) for paths in self._by_folder())
        loaded = [path for paths in present for path in (paths[:1] if self.FIRST_HIDES_OTHERS else paths)]
        return [file for path in loaded for file in with_imports(read(path), self.IMPORT_HOPS, _if_below)]

    def on_demand(self) -> list[Path]:
        return [path for paths in self._by_folder() for path in paths]


def instructions_of(client: str, folder: Path) -> Instructions:
    name = f"{client.title()}Instructions"
    module = __import__(f"gitmem.adapters.clients.{client}.instructions", fromlist=[name])
    found: Instructions = getattr(module, name)(folder)
    return found


def read(path: Path) -> InstructionFile:
    """Return a file with its text, which is empty if it is missing or cannot be read."""
    return InstructionFile(path, start_of_file(str(path)))


def first_bytes(file: InstructionFile, limit: int) -> InstructionFile:
    """Return the file cut to the whole lines that fit, since half a line may say something else."""
    content = file.text.encode()
    if len(content) <= limit:
        return file
    return file._replace(text=content[: max(limit, 0)].rpartition(b"\n")[0].decode())


def imported_names(text: str) -> Iterator[str]:
    """Yield the path of each `@path` that is neither code nor commented out."""
    for line in prose_lines(text) if "@" in text else ():
        if "@" in line:
            yield from re.findall(r"(?<!\S)@((?:\\ |[^\s\0])+)", re.sub("`[^`]*`", "`", line))


def with_imports(
    file: InstructionFile, hops: int, follow: Callable[[Path, str], Path | None]
) -> list[InstructionFile]:
    """Return a file and those that it imports. `follow` turns a folder and a name into a path, if allowed."""
    found, newest = {os.path.realpath(file.path): file}, [file]
    for _ in range(hops):
        named = [follow(each.path.parent, name) for each in newest for name in imported_names(each.text)]
        unseen = {os.path.realpath(path): path for path in named if path}
        added = {real: read(path) for real, path in unseen.items() if real not in found}
        found, newest = found | added, list(added.values())
    return [each for each in found.values() if each.text]


def is_inside(path: Path, folder: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(folder)
