"""Telling a fault of the machine from a bug in gitmem, and wording its cause and the way out."""

import errno
import shlex
import sys

from gitmem.base.errors import GitmemError

WAYS_OUT = {
    errno.ENOSPC: "free some space on that disk",
    errno.EDQUOT: "free some space within your disk quota",
    errno.EFBIG: "raise the limit on a file's size (`ulimit -f`)",
    errno.EACCES: "check its owner and permissions",
    errno.EPERM: "check its owner and permissions",
    errno.EROFS: "run this where it can be written, outside any sandbox",
    errno.EIO: "check that disk, or its mount",
    errno.ESTALE: "check that disk, or its mount",
    errno.ENOLCK: "move it to a file system that has locks",
    errno.EMFILE: "raise the limit on open files (`ulimit -n`)",
    errno.ENOMEM: "close some programs, and try again",
    errno.EAGAIN: "close some programs, or raise the limit on processes (`ulimit -u`)",
}
# Python gives these no type of their own.
_WAYS_OUT_BY_MESSAGE = {
    "Could not determine home directory": "set HOME",
    "can't start new thread": WAYS_OUT[errno.EAGAIN],
}


def how_to_install(package: str) -> str:
    """Return the advice that adds a package to the environment in which gitmem runs."""
    return f"run `{shlex.quote(sys.executable)} -m pip install {package}`"


def explain(error: BaseException) -> GitmemError | None:
    """Return the expected failure that an error stands for, or None if it is a bug."""
    if isinstance(error, GitmemError):
        return error
    if isinstance(error, OSError):
        way_out = WAYS_OUT.get(error.errno or 0, "check the path, its permissions and the free space")
        if isinstance(error, ConnectionError | TimeoutError):
            way_out = "check the connection, and try again"
        return GitmemError(f"{error}; {way_out}")
    if isinstance(error, MemoryError):
        return GitmemError(f"out of memory; {WAYS_OUT[errno.ENOMEM]}")
    if isinstance(error, ImportError) and (package := (error.name or "").partition(".")[0]) != "gitmem":
        if package in sys.stdlib_module_names:
            return GitmemError(f"this Python was built without {package}; install gitmem with another")
        return GitmemError(f"a library that gitmem needs does not load ({error}); install gitmem again")
    if type(error).__module__ == "sqlite3":
        from gitmem.base import cache

        return cache.explain(error, "gitmem's cache")
    for sign, way_out in _WAYS_OUT_BY_MESSAGE.items():
        if isinstance(error, RuntimeError) and sign in str(error):
            return GitmemError(f"{sign}; {way_out}")
    return None
