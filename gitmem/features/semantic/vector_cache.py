"""Comparing the vectors with the index, which needs no model."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from gitmem.base import layout
from gitmem.base.cache import discard
from gitmem.base.errors import DamagedError
from gitmem.stores.index.counting import bank_size
from gitmem.stores.index.index import Index
from gitmem.stores.index.vectors import Vectors
from gitmem.stores.reconcile.writer import Writer

T = TypeVar("T")


def _with_vectors(writer: Writer, work: Callable[[Vectors, Index], T]) -> T:
    def attempt() -> T:
        with Vectors(writer.workspace.state / layout.VECTORS, wait=60) as vectors:
            return writer.with_index(lambda index: work(vectors, index))

    try:
        return attempt()
    except DamagedError:
        discard(writer.workspace.state / layout.VECTORS)
        return attempt()


def lacking_vectors(writer: Writer) -> int:
    """Count the blocks of text that have no vectors."""
    return len(_with_vectors(writer, Vectors.lacking))


def embedded_blocks(writer: Writer) -> tuple[int, int]:
    """Return how many blocks of text have vectors, and of how many. It writes nothing."""
    lacking = total = writer.with_index(lambda index: bank_size(index.db))
    with suppress(DamagedError), Vectors(writer.workspace.state / layout.VECTORS, read_only=True) as vectors:
        lacking = len(writer.with_index(vectors.lacking))
    return total - lacking, total


def drop_unused_vectors(writer: Writer) -> None:
    if (writer.workspace.state / layout.VECTORS).exists():
        _with_vectors(writer, Vectors.drop_unused)
