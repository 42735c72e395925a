"""The storm's own processes, and nobody else's. It needs Linux."""

import ctypes
import os
import signal
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_PR_SET_CHILD_SUBREAPER = 36


class Child(NamedTuple):
    id: int
    session: int
    running: bool
    command: list[str]


def adopt_orphans():
    """A detached worker becomes this process's child, so its id is not reused until it is waited for here."""
    if ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise OSError("cannot become a subreaper")


def children():
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(FileNotFoundError, ProcessLookupError):
            state, parent, _, session = Path(f"/proc/{name}/stat").read_text().rpartition(")")[2].split()[:4]
            if int(parent) == os.getpid():
                command = Path(f"/proc/{name}/cmdline").read_text(errors="replace").split("\0")
                yield Child(int(name), int(session), state != "Z", command)


def find_server():
    """Return its first process. The others have the same command, but do not lead the session."""
    running = (child for child in children() if child.running and "--server" in child.command)
    return next((child.id for child in running if child.id == child.session), None)


def find_worker():
    for child in children():
        if child.running and "--worker" in child.command:
            return child.id
        # What a killed hook or worker had started. `subprocess` waits for the others itself.
        if not child.running and child.session not in (child.id, os.getsid(0)):
            os.waitpid(child.id, 0)
    return None


def has_exited(process):
    return os.waitid(os.P_PID, process, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None


def wait_until(condition, seconds):
    deadline = time.monotonic() + seconds
    while not (met := condition()) and (left := deadline - time.monotonic()) > 0:
        time.sleep(min(0.003, left))
    return met


def kill(process, with_children):
    """For a child that leads its own group and has not been waited for."""
    (os.killpg if with_children else os.kill)(process, signal.SIGKILL)


def left_running():
    wait_until(lambda: not any(child.running for child in children()), 1)
    return [child for child in children() if child.running]
