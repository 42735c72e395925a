"""Which clones use a project's curated memory. They are those of one project, and copies of them.

The project's folder lists them, a line each: the checksum of the git folder's path, its device and its inode.
A move keeps the last two, and a restart may change the device. A copy has another inode, and a file system's
snapshot another path and device.
"""

from contextlib import suppress
from pathlib import Path

from gitmem.base import files
from gitmem.base.text import checksum
from gitmem.base.workspace import Location, Workspace
from gitmem.stores.curated import project_folders

_LIST = ".clones-v1"


def _line(workspace: Workspace) -> str:
    status = workspace.common_dir.stat()
    return f"{checksum(str(workspace.common_dir))} {status.st_dev} {status.st_ino}"


def _listed(folder: Path) -> list[str]:
    if not (folder / _LIST).exists():
        return [
            folder.name.rpartition("-")[2]
        ]  # the one known clone is the one at whose path the key was made
    return [line for line in files.read_or_empty(folder / _LIST).splitlines() if line.strip()]


def _others(workspace: Workspace, folder: Path) -> list[str]:
    path, device, inode = _line(workspace).split()

    def is_this_clone(fields: list[str]) -> bool:
        return fields == [path] or (fields[-1] == inode and (fields[0] == path or device in fields[1:-1]))

    return [line for line in _listed(folder) if not is_this_clone(line.split())]


def _write(folder: Path, lines: list[str]) -> None:
    files.write_atomic(folder / _LIST, "".join(f"{line}\n" for line in sorted(lines)))


def join(workspace: Workspace, folder: Path) -> None:
    if _line(workspace) not in files.read_or_empty(folder / _LIST).splitlines():
        with files.locked(folder / ".lock"):
            _write(folder, [*_others(workspace, folder), _line(workspace)])


def add_clones_of(old: Path, new: Path) -> None:
    """List the clones of one folder as users of another."""
    with files.locked(new / ".lock"):
        _write(new, list({*_listed(new), *_listed(old)}))


def has_others(workspace: Workspace, folder: Path) -> bool:
    return bool(_others(workspace, folder))


def note_use(workspace: Workspace) -> None:
    """List a clone in which a hook or a command runs, since nothing else tells gitmem of a copy."""
    if workspace.stored_project_key and workspace.settings.captures:
        folder = project_folders.of(Location.of(workspace))
        with suppress(OSError):  # the home may be read-only, as in a client's sandbox
            if folder.is_dir():
                join(workspace, folder)


def leave(workspace: Workspace, folder: Path) -> bool:
    """Take a clone off the list, and return whether any other may still use the folder."""
    if not folder.is_dir():
        return False
    with files.locked(folder / ".lock"):
        _write(folder, others := _others(workspace, folder))
    return bool(others)
