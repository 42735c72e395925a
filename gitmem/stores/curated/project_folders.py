"""Which folder holds a project's curated memory. Its name is the project's key.

A clone stores its key in git config, and until then has the key that its path gives. A folder with the file
`.moved-v1` is no longer that path's. If the file names another key, the facts were merged into that folder.
"""

import re
from contextlib import AbstractContextManager
from itertools import count
from pathlib import Path

from gitmem.base import files, layout
from gitmem.base.paths import data_home
from gitmem.base.text import checksum
from gitmem.base.workspace import Location

_MOVED = ".moved-v1"
_LOCK = ".lock"


def _projects() -> Path:
    return data_home() / layout.MEMORIES / "projects"


def every() -> list[Path]:
    return [_projects() / name for name in files.names_in(_projects())]


def changing() -> AbstractContextManager[None]:
    """Hold this while a clone changes folders. It comes before any folder's own lock."""
    return files.locked(_projects() / _LOCK)


def at_path(path: Path) -> Path:
    """Return the folder for a git folder that has no key stored, or for a folder outside git."""
    name = path.parent.name if path.name.startswith(".") else path.stem
    slug = "-".join(re.findall("[a-z0-9]+", name.lower()))[:40] or "project"
    slugs = (slug if number == 1 else f"{slug}-{number}" for number in count(1))
    folders = (_projects() / f"{each}-{checksum(str(path))}" for each in slugs)
    return next(folder for folder in folders if not (folder / _MOVED).exists())


def _followed(folder: Path) -> Path:
    seen = {folder.name}
    while (key := files.read_or_empty(folder / _MOVED).strip()) and key not in seen:
        seen.add(key)
        folder = _projects() / key if key in files.names_in(_projects()) else folder
    return folder


def of(location: Location) -> Path:
    """Return the project's folder. A stored key wins, so a moved clone keeps its memory."""
    if not location.workspace:
        return at_path(location.folder)
    key = location.workspace.stored_project_key
    return _followed(_projects() / key) if key else at_path(location.workspace.common_dir)


def is_forwarded(folder: Path) -> bool:
    return _followed(folder) != folder


def vacate(folder: Path) -> None:
    """Leave the folder to the clones that have its key stored."""
    files.write_atomic(folder / _MOVED, "")


def forward(old: Path, new: Path) -> None:
    """Send the clones of a folder to the one that it was merged into, and empty it."""
    import shutil  # hooks load this module, and this is slow to load

    files.write_atomic(old / _MOVED, f"{new.name}\n")
    for path in old.iterdir():
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        elif path.name not in (_MOVED, _LOCK):
            path.unlink()


def forwarded_to(folder: Path) -> list[Path]:
    return [each for each in every() if each != folder and _followed(each) == folder]
