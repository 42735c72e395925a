"""Finding a query's nearest passages with numpy: by sign bits in memory, then exactly."""

import json
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gitmem.base.records import Neighbour
from gitmem.stores.index.vectors import Vectors

RESCORED = 600
SAMPLE = 2000  # the number of vectors from which their mean is estimated
NEIGHBOURS = 200
COMMON_SHARE = 0.5
SHARPNESS = 11  # near 0, a block scores as the mean of its passages; near infinity, as the best one
_LOADED_AT_ONCE = 20_000


def packed(vector: NDArray[np.float32]) -> bytes:
    """Return a vector as one byte for each dimension, which keeps its direction but not its length."""
    return bytes(np.rint(vector * 127 / max(np.abs(vector).max(), 1e-9)).astype(np.int8).tobytes())


def _matrix(blobs: list[bytes]) -> NDArray[np.int8]:
    return np.frombuffer(b"".join(blobs), np.int8).reshape(len(blobs), -1)


def _signs(matrix: NDArray[np.int8]) -> NDArray[np.uint64]:
    """Return the vectors' sign bits, with a row for each 64 dimensions and a column for each vector."""
    bits = np.packbits(np.pad(matrix > 0, ((0, 0), (0, -matrix.shape[1] % 64))), axis=1)
    return np.ascontiguousarray(bits.view(np.uint64).T)


def _unit(matrix: NDArray[np.int8]) -> NDArray[np.float32]:
    rows = matrix.astype(np.float32)
    rows /= np.sqrt(np.einsum("ij,ij->i", rows, rows) + 1e-9)[:, None]
    return rows


def _rows(vectors: Vectors, ids: NDArray[np.int64]) -> list[tuple[int, int, int, bytes]]:
    select = "SELECT block, place, number, vector FROM passages WHERE id IN (SELECT value FROM json_each(?))"
    return vectors.db.execute(select, (json.dumps(ids.tolist()),)).fetchall()


def _direction(blobs: list[bytes]) -> NDArray[np.float32]:
    """Return the mean of some vectors, scaled to length 1."""
    total = _unit(_matrix(blobs)).sum(0)
    return np.asarray(total / (np.linalg.norm(total) + 1e-9), np.float32)


def block_cosines(
    vectors: Vectors, chat: list[bytes], checksums: list[int], unrelated: float
) -> dict[int, float]:
    """Return the cosine between the mean of a chat's vectors and that of each block that has any."""
    direction = _direction(chat)
    return {
        checksum: (float(_direction(blobs) @ direction) - unrelated) / (1 - unrelated)
        for checksum in checksums
        if (blobs := vectors.of_block(checksum))
    }


def _soft_mean(scores: NDArray[np.float32]) -> float:
    """Return a mean that leans to the highest scores. The highest alone would favour long blocks."""
    best = scores.max()
    return float(best + np.log(np.exp(SHARPNESS * (scores - best)).mean()) / SHARPNESS)


class _Loaded(NamedTuple):
    ids: NDArray[np.int64]
    signs: NDArray[np.uint64]


class Scanner:
    def __init__(self) -> None:
        self._loaded: _Loaded | None = None
        self._mean: NDArray[np.float32] | None = None

    def load(self, vectors: Vectors) -> None:
        """Load the new vectors, or all of them again once a fifth of those in memory have been dropped."""
        held = [self._loaded] if self._loaded else []
        (stored,) = vectors.db.execute("SELECT count(*) FROM passages").fetchone()
        if held and len(held[0].ids) > 1.25 * stored:
            held = []
        last = int(held[0].ids[-1]) if held else 0
        rows = vectors.db.execute("SELECT id, vector FROM passages WHERE id > ? ORDER BY id", (last,))
        while batch := rows.fetchmany(_LOADED_AT_ONCE):
            new_ids, blobs = zip(*batch, strict=True)
            held.append(_Loaded(np.array(new_ids), _signs(_matrix(list(blobs)))))
        if len(held) > 1:
            all_ids = np.concatenate([ids for ids, _ in held])
            held = [_Loaded(all_ids, np.hstack([signs for _, signs in held]))]
        if held and held[0] is not self._loaded:
            ids = held[0].ids
            sample = _rows(vectors, ids[:: len(ids) // SAMPLE + 1])
            self._mean = _unit(_matrix([blob for *_, blob in sample])).mean(0)
        self._loaded = held[0] if held else None

    def nearest(self, vectors: Vectors, query: NDArray[np.float32], unrelated: float) -> list[Neighbour]:
        """Return the nearest passages: those of the best block first, and in a block the nearest first."""
        if not self._loaded or self._mean is None:
            return []
        ids, signs = self._loaded
        telling = query - COMMON_SHARE * self._mean
        if len(ids) > RESCORED:
            distances = np.zeros(len(ids), np.uint16)
            for row, word in zip(signs, _signs(_matrix([packed(telling)]))[:, 0], strict=True):
                distances += np.bitwise_count(row ^ word)
            ids = ids[np.argpartition(distances, RESCORED)[:RESCORED]]
        if not (rows := _rows(vectors, ids)):
            return []
        matrix = _unit(_matrix([blob for *_, blob in rows]))
        # einsum, because the threads of BLAS cost more than this much arithmetic.
        scores, cosines = (np.einsum("ij,j->i", matrix, vector).tolist() for vector in (telling, query))
        best = sorted(zip(scores, cosines, rows, strict=True), reverse=True)[:NEIGHBOURS]
        span = 1 - unrelated  # models differ in how much of the range of cosines they use
        wholes = {
            block: _soft_mean(np.einsum("ij,j->i", _unit(_matrix(blobs)), telling / span))
            for block in {row[0] for *_, row in best}
            if (blobs := vectors.of_block(block))
        }
        found = [
            Neighbour(block, place, number, (cosine - unrelated) / span, wholes[block])
            for _, cosine, (block, place, number, _) in best
            if block in wholes
        ]
        return sorted(found, key=lambda neighbour: neighbour.score, reverse=True)
