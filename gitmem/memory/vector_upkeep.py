"""Comparing the vectors with the index, which needs no model."""

from collections.abc import Callable
from typing import TypeVar

from gitmem.cache import discard
from gitmem.errors import DamagedError
from gitmem.memory.upkeep import Upkeep
from gitmem.search.index import Index
from gitmem.search.vectors import Vectors

T = TypeVar("T")


def _with_vectors(upkeep: Upkeep, work: Callable[[Vectors, Index], T]) -> T:
    def attempt() -> T:
        with Vectors(upkeep.workspace.vectors_file) as vectors:
            return upkeep.with_index(lambda index: work(vectors, index))

    try:
        return attempt()
    except DamagedError:
        discard(upkeep.workspace.vectors_file)
        return attempt()


def lacking_vectors(upkeep: Upkeep) -> int:
    """How many blocks of text have none."""
    return len(_with_vectors(upkeep, Vectors.lacking))


def drop_unused_vectors(upkeep: Upkeep) -> None:
    if upkeep.workspace.vectors_file.exists():
        _with_vectors(upkeep, Vectors.drop_unused)
