"""Work that a hook finishes after its client has gone on, such as indexing the turn that it just stored.

The hook holds a shared lock meanwhile. Whoever is about to read waits for that, and so still sees the turn.
A tool hook asks too, so this imports little.
"""

import os
import time

from gitmem.base import layout

HOOK_SECONDS, COMMAND_SECONDS = 0.3, 20.0  # the longest waits


def _try_lock(state: "str | os.PathLike[str]", shared: bool) -> int | None:
    import fcntl

    lock = os.open(os.path.join(state, layout.FINISHING), os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    try:
        fcntl.flock(lock, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(lock)
        return None
    return lock


def begin(state: "str | os.PathLike[str]") -> int | None:
    """Take the lock, which the caller closes. Return None if a reader is testing it at this very moment."""
    return _try_lock(state, shared=True)


def wait(state: "str | os.PathLike[str]", seconds: float) -> None:
    """Return once no hook of this clone is finishing its work, or after so long."""
    deadline = time.monotonic() + seconds
    while os.access(os.path.join(state, layout.FINISHING), os.R_OK) and time.monotonic() < deadline:
        if (lock := _try_lock(state, shared=False)) is not None:
            os.close(lock)
            return
        time.sleep(0.002)
