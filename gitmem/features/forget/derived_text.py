"""Text that lingers after it has left the store: erasing it, and naming the copies that are out of reach."""

from collections.abc import Iterator

from gitmem.base import layout
from gitmem.base.layout import BANK
from gitmem.base.workspace import Workspace
from gitmem.features.provenance.notes_mirror import has_mirror
from gitmem.features.remember.learning import drop_unsupported
from gitmem.features.semantic.vector_cache import drop_unused_vectors
from gitmem.stores.bank.reading import search_text
from gitmem.stores.index.index import Index
from gitmem.stores.queue.jobs import JobKind
from gitmem.stores.reconcile import recent_file
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions import leftovers, snapshot


def erase(writer: Writer) -> None:
    leftovers.clear(writer.workspace)
    recent_file.update(writer)
    snapshot.save(writer.workspace)
    if has_mirror(writer.workspace):
        writer.queue.hand_over(JobKind.LINK)  # which rebuilds the mirror
    writer.with_index(Index.scrub)
    drop_unused_vectors(writer)
    drop_unsupported(writer)  # last, because it fails while a MEMORY.md is not UTF-8


def bank_mentions(workspace: Workspace, *texts: str) -> list[str]:
    found = (each for text in texts for each in search_text(workspace, text, False, archived=True))
    places = sorted({(each.path, number) for each in found for number, _ in each.lines})
    return [f"{BANK}/{path}:{number}: mentions it; edit it if it says too much" for path, number in places]


def copies_elsewhere(workspace: Workspace) -> Iterator[str]:
    if (workspace.state / layout.PUBLISHED).exists():
        yield "The remote and teammates' clones, until you and then they run `git mem sync`"
    yield "Unreachable git objects, until `git gc --prune=now`"
