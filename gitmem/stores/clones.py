"""The list of this user's clones, which `recall --all-repos` searches.

Each clone has a file that holds the path of its git folder. One that is gone stays listed, since its disk
may come back.
"""

import os
from contextlib import suppress
from pathlib import Path

from gitmem.base import files, layout
from gitmem.base.paths import data_home
from gitmem.base.settings import ALL_REPOS
from gitmem.base.text import checksum
from gitmem.base.workspace import Workspace


def _file_of(workspace: Workspace) -> Path:
    return data_home() / layout.CLONES / checksum(str(workspace.common_dir))


def add(workspace: Workspace) -> None:
    path, content = _file_of(workspace), os.fsencode(workspace.common_dir)
    with suppress(OSError):  # the home may be read-only, as in a client's sandbox
        if not (path.exists() and path.read_bytes() == content):
            files.write_atomic(path, content)


def remove(workspace: Workspace) -> None:
    with suppress(OSError):  # a search also asks each clone's git config
        _file_of(workspace).unlink()


def note_use(workspace: Workspace) -> None:
    """List a clone in which a chat or a command runs: it may be moved, copied, or older than the list."""
    settings = workspace.settings
    if not (workspace.enabled and settings.may_write):
        return
    if not settings[ALL_REPOS] and ALL_REPOS.variable in settings.variables:
        remove(workspace)  # a search from elsewhere could not see the variable
    else:
        add(workspace)


def git_folders() -> list[Path]:
    folder, found = data_home() / layout.CLONES, set()
    for name in files.names_in(folder):
        with suppress(OSError):
            found.add(os.fsdecode((folder / name).read_bytes()))
    return sorted(
        {Path(os.path.realpath(path)) for path in found if os.path.isabs(path) and os.path.isdir(path)}
    )
