"""Sharing index.lock with the user's own git commands."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from gitmem.base.errors import GitError

T = TypeVar("T")
_PATIENCE_SECONDS = 2.0
_ENDING_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}


def patiently(attempt: Callable[[], T]) -> T:
    """Try again for a moment while the index is locked: an editor's `git status` holds it briefly."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            return attempt()
        except GitError as error:
            if "index.lock" not in str(error) or time.monotonic() >= deadline:
                raise
        time.sleep(0.1)


@contextmanager
def index_lock(git_dir: Path) -> Iterator[None]:
    """Hold index.lock. Signals wait, so that they leave neither the lock nor an index behind HEAD."""
    lock = git_dir / "index.lock"

    def take() -> None:
        try:
            lock.touch(exist_ok=False)
        except FileExistsError:
            raise GitError(
                f"{lock} exists; wait for the other git process, or remove the file if none is running"
            ) from None

    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _ENDING_SIGNALS)
    try:
        patiently(take)
        try:
            yield
        finally:
            lock.unlink(missing_ok=True)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
