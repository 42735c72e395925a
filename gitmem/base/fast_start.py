"""The tricks that shorten gitmem's start, each with its reason. The user waits for a hook at every prompt.

A hook's time goes into imports, so tests/apps/test_hooks.py pins what each hook may load.
"""

import gc
import marshal
import os
import sys
from _thread import allocate_lock as allocate_lock  # `threading` is slow to load, and only wraps these two
from _thread import get_ident as get_ident

from gitmem.base import layout

SIGKILL, SIGPIPE, SIGTERM = 9, 13, 15  # `signal` is slow to load, as it builds enums
TYPE_CHECKING = False  # so is `typing`; type checkers go by the name alone
if TYPE_CHECKING:
    from collections.abc import Callable
    from socket import SocketType

PAYLOAD_LIMIT = 16 * 1024 * 1024  # the bytes that a hook reads
OFF = ("off", "0", "false", "no")  # the spellings of a setting that is off

# Messages to the server are not JSON, because `json` loads `re`, while `marshal` is built in.
pack, unpack = marshal.dumps, marshal.loads


def unix_socket() -> "SocketType":
    """Return a new socket without the `socket` module, which loads `enum` and `selectors`."""
    import _socket

    return _socket.socket(_socket.AF_UNIX)


def data_folder() -> str:
    """Return the folder of the user's data, as `paths.data_home` does, without `pathlib`."""
    if own := os.environ.get("GITMEM_HOME"):
        return own
    if (shared := os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")).startswith("~/"):
        raise RuntimeError("Could not determine home directory.")  # as `Path.home` does
    return os.path.join(shared, "gitmem")


def load_site_packages() -> None:
    """Make installed packages importable. The shim starts Python with -S, since most hooks need none."""
    if sys.flags.no_site:
        import site

        site.main()


def run_as_hook(work: "Callable[[], None]") -> None:
    """Do the work and exit 0. Collecting garbage and an orderly shutdown would each add milliseconds."""
    gc.disable()
    try:
        work()
    finally:
        os._exit(0)


def go_on_alone() -> None:
    """Let the hook exit, and carry on in a process that its client neither waits for nor ends."""
    if os.fork():
        os._exit(0)
    os.setsid()
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nowhere, stream)


def collect_garbage_seldom() -> None:
    """Spare a command most collections, and the one at its exit: imports make many lasting objects."""
    import atexit

    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


class Folders:
    """A worktree's root, its git folder, and the git folder that all of the clone's worktrees share."""

    def __init__(self, root: str, git_dir: str, common_dir: str) -> None:
        self.root, self.git_dir, self.common_dir = root, git_dir, common_dir
        self.state, self.worktree = (
            os.path.join(common_dir, layout.STATE),
            os.path.relpath(git_dir, common_dir),
        )

    def root_of(self, worktree: str) -> str:
        """Return the root of the clone's worktree of this name, or "" if git's files name none."""
        if worktree == ".":
            return os.path.dirname(self.common_dir)
        git_dir = os.path.join(self.common_dir, worktree)
        if not os.path.isfile(pointer := os.path.join(git_dir, "gitdir")):
            return ""
        return os.path.dirname(os.path.normpath(os.path.join(git_dir, _first_line(pointer))))


def guess_folders(folder: str) -> Folders | None:
    """Find the worktree around a folder without waiting for git. Whoever acts on the guess checks it."""
    while not os.path.exists(git_dir := os.path.join(folder, ".git")):
        if folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)
    if os.path.isfile(git_dir):
        git_dir = os.path.realpath(os.path.join(folder, _first_line(git_dir).removeprefix("gitdir: ")))
    common_dir = git_dir
    if os.path.isfile(pointer := os.path.join(git_dir, "commondir")):
        common_dir = os.path.normpath(os.path.join(git_dir, _first_line(pointer)))
    return Folders(folder, git_dir, common_dir)


def start_of_file(path: str) -> str:
    """Return up to a megabyte of a file's text, or "" for what cannot be read. `pathlib` is slow to load."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return ""
    with open(path, "rb") as stream:
        return stream.read(1 << 20).decode(errors="replace").removeprefix("\ufeff")


def _first_line(path: str) -> str:
    with open(path, "rb") as stream:
        return os.fsdecode(stream.readline(4096).strip())
