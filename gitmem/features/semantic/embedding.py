"""Embedding the index's passages, and answering with the loaded model. No hook imports this."""

import hashlib
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gitmem.adapters.models.embedder import Embedder, check_runtime
from gitmem.adapters.models.hub import download
from gitmem.base import files, layout
from gitmem.base.cache import discard
from gitmem.base.errors import DamagedError, ModelError
from gitmem.base.private import hide_private
from gitmem.base.records import Neighbour
from gitmem.base.sanitize import sanitize
from gitmem.base.settings import SEMANTIC_MODEL
from gitmem.base.text import printable
from gitmem.base.workspace import Workspace
from gitmem.features.semantic import model_choice
from gitmem.stores.index.index import Index
from gitmem.stores.index.query import both_ends
from gitmem.stores.index.scanning import Scanner, block_cosines, packed
from gitmem.stores.index.vectors import Vectors, passages_of
from gitmem.stores.reconcile.writer import Writer

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
QUERY_CHARS = 400
_CORES = min(os.cpu_count() or 1, 4)  # so small a model gains nothing from more


@contextmanager
def _vectors(workspace: Workspace) -> Iterator[Vectors]:
    path = workspace.state / layout.VECTORS
    try:
        with Vectors(path, wait=60, read_only=not workspace.is_writable) as vectors:
            yield vectors
    except DamagedError as error:
        discard(path)
        raise DamagedError(f"{path} was damaged; the worker embeds again") from error


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


class Model:
    def __init__(self, workspace: Workspace, embedder: Embedder) -> None:
        self.workspace, self.embedder, self.scanner = workspace, embedder, Scanner()
        self._seen = ""
        self._embed_query = lru_cache(1)(self.embedder.query)  # a prompt may be asked about twice

    def _embed_block(self, index: Index, vectors: Vectors, checksum: int) -> None:
        passages = passages_of(index, checksum)
        known = {passage.text: vectors.known(_digest(passage.text)) or b"" for passage in passages}
        # Texts of like length make batches with little padding.
        if new := sorted((text for text, vector in known.items() if not vector), key=len):
            known.update(zip(new, map(packed, self.embedder.passages([*map(sanitize, new)])), strict=True))
        vectors.add(checksum, ((p.place, p.number, _digest(p.text), known[p.text]) for p in passages))

    def embed(self, writer: Writer, go_on: Callable[[int, int], bool] = lambda *_: True) -> bool:
        """Embed a block at a time while `go_on(done, total)` agrees. Return whether all are done."""

        def run(index: Index) -> bool:
            lacking = vectors.lacking(index)
            for done, checksum in enumerate(lacking, 1):
                self._embed_block(index, vectors, checksum)
                if not go_on(done, len(lacking)):
                    return False
            vectors.drop_unused(index)  # only now: a block that has grown lends its vectors to the new one
            return True

        with _vectors(self.workspace) as vectors:
            return writer.with_index(run)

    def load_vectors(self) -> None:
        with _vectors(self.workspace) as vectors:
            if (made := vectors.identity()) != self._seen:
                self.scanner, self._seen = Scanner(), made
            self.scanner.load(vectors)

    def _query(self, text: str) -> NDArray[np.float32]:
        return self._embed_query(both_ends(" ".join(printable(hide_private(text, "")).split()), QUERY_CHARS))

    def nearest(self, query: str) -> list[Neighbour]:
        with _vectors(self.workspace) as vectors:
            return self.scanner.nearest(vectors, self._query(query), self.embedder.unrelated)

    def closeness(self, prompt: str, said: list[str], checksums: list[int]) -> dict[int, float]:
        """Return how near each embedded block is to a chat: the passages that it has `said`, and its prompt.

        Passages that have no vector yet are left out, since embedding them would keep the user waiting.
        """
        with _vectors(self.workspace) as vectors:
            chat = [vector for text in said if (vector := vectors.known(_digest(text)))]
            chat += [packed(self._query(prompt))] if prompt else []
            return block_cosines(vectors, chat, checksums, self.embedder.unrelated) if chat else {}


@lru_cache(2)
def _embedder(folder: str, _weights: str, all_cores: bool) -> Embedder:
    """Load a model once for all clones, and again when the stamp of its weights changes."""
    return Embedder(Path(folder), threads=_CORES if all_cores else 1)


def loaded(workspace: Workspace, all_cores: bool = False) -> Model:
    """Return a clone's model with its vectors. One that fails to load is not tried again until `reindex`."""
    if not (chosen := model_choice.choice(workspace)):
        raise ModelError("there is no model yet; run `git mem reindex`")
    try:
        model = Model(workspace, _embedder(chosen.folder, chosen.weights, all_cores))
    except ModelError as error:
        model_choice.choose(workspace, chosen._replace(error=str(error)))
        raise
    model.load_vectors()
    return model


def embed_for(model: Model, writer: Writer, seconds: float) -> bool:
    """Embed for at most so long, and return whether every passage now has its vector."""
    deadline = time.monotonic() + seconds
    finished = model.embed(writer, lambda *_: time.monotonic() < deadline)
    model.load_vectors()
    return finished


def reindex(writer: Writer, full: bool, progress: Callable[[int, int], bool]) -> str:
    """Switch search by meaning on, or change its model, and return the model's name. It can be resumed."""
    check_runtime()  # before any download
    workspace, before = writer.workspace, model_choice.choice(writer.workspace)
    name = workspace.settings[SEMANTIC_MODEL] or (before.model if before else DEFAULT_MODEL)
    in_place = before and before.model == name and not model_choice.why_off(workspace)
    folder = before.folder if before and in_place else str(download(name))
    model = Model(workspace, Embedder(Path(folder), threads=_CORES))
    chosen = model_choice.Choice(name, folder, model_choice.weights_in(folder))
    with files.locked(workspace.lock_file("reindex"), wait=0):
        if full or not before or (before.folder, before.weights) != (chosen.folder, chosen.weights):
            # With no model chosen yet, nobody is embedding, and the worker may be busy with a long import.
            with writer.queue.without_worker() if before else nullcontext():
                discard(workspace.state / layout.VECTORS)
                model_choice.choose(workspace, chosen)
        model_choice.choose(workspace, chosen)
        try:
            model.embed(writer, progress)
        except DamagedError:
            model.embed(writer, progress)
    return name
