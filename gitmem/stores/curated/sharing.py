"""Which clones use a project's curated memory. A copy of a clone keeps its project key, and so shares it.

The project's folder lists them, a line each: the checksum of the git folder's path, and that folder's inode.
A clone that was moved keeps its inode, and a copy does not.
"""

from pathlib import Path

from gitmem.base import files
from gitmem.base.text import checksum
from gitmem.base.workspace import Workspace

_LIST = ".clones-v1"


def _names(workspace: Workspace) -> tuple[str, str]:
    return checksum(str(workspace.common_dir)), str(workspace.common_dir.stat().st_ino)


def _others(workspace: Workspace, folder: Path) -> list[str]:
    # With no list, the one clone that is known is the one at whose path the key was made.
    listed = folder / _LIST
    lines = files.read_or_empty(listed).splitlines() if listed.exists() else [folder.name.rpartition("-")[2]]
    # The inode decides where there is one, because a copy may stand where the original once did.
    return [line for line in lines if line.strip() and line.split()[-1] not in _names(workspace)]


def _write(folder: Path, lines: list[str]) -> None:
    if (text := "".join(f"{line}\n" for line in sorted(lines))) != files.read_or_empty(folder / _LIST):
        files.write_atomic(folder / _LIST, text)


def join(workspace: Workspace, folder: Path) -> None:
    with files.locked(folder / ".lock"):
        _write(folder, [*_others(workspace, folder), " ".join(_names(workspace))])


def leave(workspace: Workspace, folder: Path) -> bool:
    """Take a clone off the list, and return whether any other may still use the folder."""
    if not folder.is_dir():
        return False
    with files.locked(folder / ".lock"):
        _write(folder, others := _others(workspace, folder))
    return bool(others)
