"""Comparing the vectors with the index, which needs no model."""

from collections.abc import Callable
from typing import TypeVar

from gitmem.base import layout
from gitmem.base.cache import discard
from gitmem.base.errors import DamagedError
from gitmem.stores.index.index import Index
from gitmem.stores.index.vectors import Vectors
from gitmem.stores.reconcile.writer import Upkeep

T = TypeVar("T")


def _with_vectors(upkeep: Upkeep, work: Callable[[Vectors, Index], T]) -> T:
    def attempt() -> T:
        with Vectors(upkeep.workspace.state / layout.VECTORS) as vectors:
            return upkeep.with_index(lambda index: work(vectors, index))

    try:
        return attempt()
    except DamagedError:
        discard(upkeep.workspace.state / layout.VECTORS)
        return attempt()


def lacking_vectors(upkeep: Upkeep) -> int:
    """How many blocks of text have none."""
    return len(_with_vectors(upkeep, Vectors.lacking))


def drop_unused_vectors(upkeep: Upkeep) -> None:
    if (upkeep.workspace.state / layout.VECTORS).exists():
        _with_vectors(upkeep, Vectors.drop_unused)
