"""Starting and ending the server: one for each user, which answers the hooks of all that user's clones."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from gitmem.adapters.git.discovery import workspaces_at
from gitmem.base import files, layout
from gitmem.base.errors import BusyError
from gitmem.base.fast_start import SIGKILL
from gitmem.base.paths import data_home
from gitmem.base.server_socket import HOOKS, LATE, LOCK, MODEL, is_listening, server_stem
from gitmem.base.settings import SERVER
from gitmem.base.text import checksum
from gitmem.base.workspace import Workspace
from gitmem.stores.sessions.chats import OpenChats

IDLE_SECONDS = 15 * 60
_LEAVING_SECONDS = 3.0
# The server gets only variables that start so. It outlives the chat, and must not keep that chat's keys.
_INHERITED = (
    "HOME",
    "GITMEM_HOME",
    "XDG_",
    "GIT_CONFIG_",
    "PATH",
    "LANG",
    "LC_",
    "LD_",
    "DYLD_",
    "PYTHONUSER",
)


def _use_mark(common_dir: Path) -> Path:
    return data_home() / layout.SERVED / checksum(str(common_dir))


def is_served(common_dir: Path) -> bool:
    """Tell whether a clone's chats have wanted the server of late, and since its last `flush`."""
    stamp = files.stamp(_use_mark(common_dir))
    return bool(stamp) and time.time() - files.modified_at(stamp) < IDLE_SECONDS


def note_use(workspace: Workspace) -> None:
    mark = _use_mark(workspace.common_dir)
    with suppress(OSError):  # the home may be read-only, as in a client's sandbox
        if mark.exists():
            os.utime(mark)
        else:
            files.write_atomic(mark, os.fsencode(workspace.common_dir))


def wake(workspace: Workspace) -> None:
    """Start a server unless one is running. It inherits the lock, so there is never a second."""
    variables = {name: value for name, value in os.environ.items() if name.startswith(_INHERITED)}
    variables["GITMEM_HOME"] = str(data_home())  # as a full path, since the server leaves this folder
    with suppress(OSError), open(files.open_private(Path(server_stem() + LOCK)), "rb") as lock:
        if files.try_lock(lock.fileno()):
            os.ftruncate(lock.fileno(), 0)
            os.posix_spawn(
                sys.executable,
                [sys.executable, "-PE", "-m", "gitmem", "--server", str(workspace.root)],
                variables | workspace.settings.variables,
                file_actions=[
                    (os.POSIX_SPAWN_DUP2, lock.fileno(), 0),
                    (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0),
                    (os.POSIX_SPAWN_DUP2, 1, 2),
                ],
                setsid=True,
            )


def take_over_lock() -> None:
    """Move the lock that `wake` passed as stdin to where no program that the server starts inherits it."""
    os.closerange(3, 1024)  # a pipe that the hook had from its client would keep the client waiting
    os.write(os.dup(0), b"%d" % os.getpid())
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)


def remove_sockets(stem: str) -> None:
    for suffix in (HOOKS, MODEL, LATE):
        Path(stem + suffix).unlink(missing_ok=True)


def _dismiss(stem: str) -> None:
    """Have a server leave, and wait until it has. It leaves once its socket has gone."""
    lock, leaving = Path(stem + LOCK), f"{stem}.leaving"
    deadline = time.monotonic() + _LEAVING_SECONDS
    while files.is_held(lock) and time.monotonic() < deadline:  # one that is starting has no socket yet
        with suppress(FileNotFoundError):
            os.rename(stem + HOOKS, leaving)
            is_listening(leaving)  # the call wakes it
            os.unlink(leaving)
        time.sleep(0.01)
    if files.is_held(lock) and stem == server_stem() and (group := files.read_or_empty(lock)).isdecimal():
        os.killpg(int(group), SIGKILL)  # it is stuck, and any hook that it was serving does the work itself
    with suppress(BusyError), files.locked(lock, wait=1):
        remove_sockets(stem)


def dismiss() -> None:
    """End the server, and any that another install of gitmem started. The next prompt starts a new one."""
    for lock in (data_home() / layout.SERVER).glob(f"*{LOCK}"):
        with suppress(OSError):
            _dismiss(str(lock.with_suffix("")))


def release(workspace: Workspace) -> None:
    """Tell the server that a clone is done with it. It ends unless a chat in another clone is using it."""
    with suppress(OSError):
        _use_mark(workspace.common_dir).unlink(missing_ok=True)
        marks = (data_home() / layout.SERVED / name for name in files.names_in(data_home() / layout.SERVED))
        others = [path for mark in marks if is_served(path := Path(os.fsdecode(mark.read_bytes())))]
        if not any(not opened.ended for each in workspaces_at(others) for opened in OpenChats(each).all()):
            dismiss()


def describe(workspace: Workspace) -> tuple[bool, str]:
    """Return whether all is well with the server, and its state in words."""
    stem = server_stem()
    if not workspace.settings[SERVER]:
        return True, "off, so each hook does its own work, by keywords"
    if not is_listening(stem + HOOKS):
        return True, "not running; the next chat starts it"
    if os.path.exists(stem + LATE):
        return False, "it does not answer, so hooks are slower; `git mem flush` in each clone ends it"
    return True, "running"
