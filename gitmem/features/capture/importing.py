"""Importing transcripts that no hook saw. Every core reads some, and one process indexes them in batches."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gitmem.adapters.clients.table import open_transcript
from gitmem.base import files, layout, parallel
from gitmem.base.text import count
from gitmem.base.workspace import Workspace
from gitmem.features.capture.chat_search import Found, FoundChat
from gitmem.features.capture.recording import read_transcript
from gitmem.features.capture.unread import UnreadTranscripts, describe_unread
from gitmem.features.provenance.linking import update_links
from gitmem.features.semantic import model_choice
from gitmem.stores.index.analysis import Analyses, analyse
from gitmem.stores.index.index import Index
from gitmem.stores.index.matching import snapshot as one_state_of
from gitmem.stores.index.subjects import Chosen, choose_subjects, outgrown, store_subjects
from gitmem.stores.queue.jobs import JobKind
from gitmem.stores.reconcile.reconciling import reconcile
from gitmem.stores.reconcile.writer import Saved, Writer
from gitmem.stores.sessions import snapshot

# A batch is indexed in one transaction. A turn that ends meanwhile is left for the worker to index.
_BATCH_CHATS, _BATCH_BYTES, _BATCH_BLOCKS = 40, 8 * 1024 * 1024, 100
_ENOUGH_BATCHES = 20  # to keep every core busy


class Imported(NamedTuple):
    sessions: int
    turns: int
    warnings: list[str]
    problems: list[str]


class _Batch(NamedTuple):
    """What came of reading some chats."""

    turns: Counter[str]  # the new ones, by session
    warnings: list[str]
    problems: dict[str, str]
    saved: list[Saved]
    analyses: Analyses


def size_of(found: FoundChat) -> int:
    return files.size_at(files.stamp(Path(found.chat.transcript).resolve()))


def _batch_size(total: int, usual: int) -> int:
    """Return up to three times the usual size, as each transaction rewrites much of a large index."""
    return min(max(total // _ENOUGH_BATCHES, usual), 3 * usual)


def _batches(chats: Iterable[FoundChat]) -> Iterator[list[FoundChat]]:
    """Yield the chats in batches. The transcripts of one session stay together, and in their order."""
    by_session: dict[str, list[FoundChat]] = {}
    for found in chats:
        by_session.setdefault(found.chat.id, []).append(found)
    batch, size, most = list[FoundChat](), 0, _batch_size(len(by_session), _BATCH_CHATS)
    for group in by_session.values():
        batch, size = batch + group, size + sum(map(size_of, group))
        if len(batch) >= most or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _read(workspace: Workspace, chats: list[FoundChat]) -> _Batch:
    writer, unread = Writer(workspace, indexes_later=True), UnreadTranscripts(workspace)
    batch = _Batch(Counter(), [], {}, [], {})
    for chat, home, _ in chats:
        try:
            if writer.store.path(chat.id).exists():
                writer.take_hand_edits(chat.id)
            captured = read_transcript(writer, chat, home, live=False)
            batch.turns[chat.id] += captured.turns
            if Path(chat.transcript) in unread:
                batch.warnings.append(describe_unread(Path(chat.transcript)))
            elif captured.broken_lines:
                batch.warnings.append(
                    f"{chat.transcript}: skipped {count(captured.broken_lines, 'unreadable line')}"
                )
        except OSError as error:
            batch.problems[chat.id] = f"{chat.transcript}: {error}"
    batch.saved.extend(writer.take_unindexed())
    for saved in batch.saved:
        batch.analyses.update(analyse(saved.document))
    return batch


def _choose_subjects(workspace: Workspace, blocks: list[int]) -> list[Chosen]:
    with Index(workspace.state / layout.INDEX, wait=60, read_only=True) as index, one_state_of(index):
        return choose_subjects(index.db, blocks)


def _renew_subjects(writer: Writer) -> None:
    """Choose the new blocks' key terms, now that the index knows which words are rare."""

    def store(chosen: list[Chosen], index: Index) -> None:
        with index.writing():
            store_subjects(index.db, chosen)

    blocks = writer.with_index(lambda index: outgrown(index.db))
    size = _batch_size(len(blocks), _BATCH_BLOCKS)
    batches = [blocks[start : start + size] for start in range(0, len(blocks), size)]
    with parallel.results_of(partial(_choose_subjects, writer.workspace), batches) as results:
        for chosen in results:
            writer.with_index(partial(store, chosen))


def _has_content(transcript: Path) -> bool:
    reader = open_transcript(transcript)
    return any(reader.has_content for _ in reader.turns())


def import_chats(writer: Writer, found: Found, advance: Callable[[int], None] = lambda _: None) -> Imported:
    """Import what was found. `advance` is told of each number of chats that is done."""
    workspace, unread = writer.workspace, UnreadTranscripts(writer.workspace)
    turns, warnings, problems = Counter[str](), list[str](), dict[str, str]()
    reconcile(writer)
    # A fork comes after the chat that it copied, which thereby keeps its own turns. It may copy another fork.
    originals = list(_batches(each for each in found.chats if not each.is_fork))
    forks = [[batch] for batch in _batches(each for each in found.chats if each.is_fork)]
    for batches in (originals, *forks):
        with parallel.results_of(partial(_read, workspace), batches) as results:
            for chats, batch in zip(batches, results, strict=True):
                writer.index_saved(batch.saved, batch.analyses)
                turns.update(batch.turns)
                warnings += batch.warnings
                problems |= batch.problems
                advance(len(chats))
    _renew_subjects(writer)
    for transcript, is_ours in found.strangers.items():
        try:
            if _has_content(transcript) and not unread.is_off_record(transcript):
                warnings.append(describe_unread(transcript))
                if is_ours:
                    unread.add(transcript)
        except OSError as error:
            problems[str(transcript)] = f"{transcript}: {error}"
    snapshot.save(workspace)
    update_links(writer)
    if turns and not model_choice.why_off(workspace):
        writer.queue.hand_over(JobKind.EMBED)
    return Imported(len(+turns), turns.total(), warnings, [*found.problems, *problems.values()])
