"""Spreading long work over the machine's cores."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_MOST_PROCESSES = 8  # more would only wait for the one that takes their results


class _Child:
    """A process of the pool. It inherits the work, which need not be anything that pickle can send."""

    work: Callable[[Any], Any]


def _do(task: object) -> Any:
    return _Child.work(task)


def _start_child(work: Callable[[Any], Any]) -> None:
    def leave_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    _Child.work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=leave_with_parent, daemon=True).start()


@contextmanager
def results_of(work: Callable[[T], R], tasks: Sequence[T]) -> Iterator[Iterator[R]]:
    """Give the results in the order of the tasks. The work must bear being done twice.

    Enter this before opening a database, since SQLite's connections must not be forked.
    """
    size = min(os.cpu_count() or 1, len(tasks), _MOST_PROCESSES)
    try:
        forking = multiprocessing.get_context("fork")
        pool = ProcessPoolExecutor(size, forking, _start_child, (work,)) if size > 1 else None
    except (OSError, NotImplementedError):  # a sandbox may have no semaphores
        pool = None
    if not pool:
        yield map(work, tasks)
        return
    # Only a few tasks are ahead at any time, or their results would fill the memory.
    running = deque(pool.submit(_do, task) for task in tasks[: 2 * size])

    def results() -> Iterator[R]:
        for place in range(len(tasks)):
            try:
                result = running.popleft().result()
                running.extend(pool.submit(_do, task) for task in tasks[place + 2 * size :][:1])
            except BrokenExecutor:  # a process was killed, perhaps for want of memory
                yield from map(work, tasks[place:])
                return
            yield result

    try:
        yield results()
    finally:
        pool.shutdown(cancel_futures=True)
