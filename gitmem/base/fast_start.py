"""The tricks that shorten gitmem's start, each with its reason. The user waits for a hook at every prompt.

A hook's time goes into imports, so tests/apps/test_hooks.py pins what each hook may load.
"""

import gc
import marshal
import posix  # `os` only wraps it, and would add a tenth to a hook that the server answers
import sys
from _thread import allocate_lock as allocate_lock  # `threading` is slow to load, and only wraps these two
from _thread import get_ident as get_ident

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


def variable(name: str) -> str:
    """Return an environment variable, or "". `os.environ` holds the same dict, so its changes show."""
    return posix.environ.get(name.encode(), b"").decode(sys.getfilesystemencoding(), "surrogateescape")


def data_folder() -> str:
    """Return the folder of the user's data, as `paths.data_home` does, without `pathlib`."""
    if own := variable("GITMEM_HOME"):
        return own
    if shared := variable("XDG_DATA_HOME"):
        return f"{shared}/gitmem"
    if not (home := variable("HOME")):
        from pathlib import Path

        home = str(Path.home())
    return f"{home.rstrip('/')}/.local/share/gitmem"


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
        posix._exit(0)


def go_on_alone() -> None:
    """Let the hook exit, and carry on in a process that its client neither waits for nor ends."""
    if posix.fork():
        posix._exit(0)
    posix.setsid()
    nowhere = posix.open("/dev/null", posix.O_RDWR)
    for stream in range(3):
        posix.dup2(nowhere, stream)


def collect_garbage_seldom() -> None:
    """Spare a command most collections, and the one at its exit: imports make many lasting objects."""
    import atexit

    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
