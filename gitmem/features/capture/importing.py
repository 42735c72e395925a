"""Importing transcripts that no hook saw."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from gitmem.adapters.clients.table import CLIENTS, client_of, reader_of
from gitmem.adapters.git.discovery import find_workspace
from gitmem.base.errors import GitmemError, NotARepositoryError
from gitmem.base.records import Chat
from gitmem.base.text import count
from gitmem.features.capture.cleaning import RepositoryPaths
from gitmem.features.capture.recording import read_transcript
from gitmem.features.provenance.linking import update_links
from gitmem.features.semantic import model_choice
from gitmem.stores.index.index import Index
from gitmem.stores.queue.jobs import JobKind
from gitmem.stores.reconcile.reconciling import reconcile
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions import snapshot
from gitmem.stores.sessions.ids import session_key


class Found(NamedTuple):
    chats: list[tuple[Chat, str]]  # each with the worktree that it began in
    elsewhere: int  # chats of other repositories
    problems: list[str]


class Imported(NamedTuple):
    sessions: int
    turns: int
    warnings: list[str]
    problems: list[str]


def _transcripts(paths: Iterable[Path], suffixes: list[str]) -> Iterator[Path]:
    for path in paths:
        if not path.exists():
            kinds = ", ".join(suffixes)
            raise GitmemError(f"{path} does not exist; name a transcript ({kinds}) or a folder of them")
        below = (file for file in path.rglob("*") if file.suffix.lower() in suffixes and file.is_file())
        yield from sorted(below) if path.is_dir() else [path]


def find_chats(
    writer: Writer, paths: Sequence[Path], clients: Iterable[str] = CLIENTS, changed_since: float = 0
) -> Found:
    """Return the chats under `paths`, or else this repository's own. A file that is named is always taken."""
    workspace = writer.workspace
    worktrees = [copies.worktree for copies in writer.copies.values()]
    places, roots = RepositoryPaths(worktrees), [worktree.root for worktree in worktrees]
    searched = paths or [folder for client in clients for folder in reader_of(client).folders(roots)]
    suffixes = sorted({reader_of(client).SUFFIX for client in CLIENTS})

    @cache
    def home_of(folder: str) -> str | None:
        if folder and Path(folder).is_dir():
            try:
                there = find_workspace(Path(folder))
                return there.worktree.name if there.common_dir == workspace.common_dir else None
            except NotARepositoryError:
                pass
        if worktree := places.worktree_of(folder or "/"):
            return worktree.name
        return workspace.worktree.name if paths else None

    chats: list[tuple[Chat, str]] = []
    forks: list[tuple[Chat, str]] = []
    elsewhere, problems = 0, []
    for transcript in dict.fromkeys(_transcripts(searched, suffixes)):
        try:
            if changed_since and transcript.stat().st_mtime < changed_since:
                continue
            client = client_of(transcript)
            origins = reader_of(client)(transcript).chats()
        except OSError as error:
            problems.append(f"{transcript}: {error.strerror}")
            continue
        for origin in origins:
            home = home_of(origin.folder) or (transcript in paths and workspace.worktree.name)
            if home:
                group = forks if origin.copied else chats
                group.append((Chat(client, session_key(origin.session), str(transcript.absolute())), home))
            else:
                elsewhere += 1
        if not origins and transcript in paths:
            kinds, titles = ", ".join(suffixes), ", ".join(CLIENTS.values())
            problems.append(f"{transcript} holds no chat; gitmem reads the {kinds} transcripts of {titles}")
    # A fork comes after the chat that it copied, which thereby keeps its own turns.
    return Found(chats + forks, elsewhere, problems)


def import_chats(writer: Writer, found: Found, advance: Callable[[], None] = lambda: None) -> Imported:
    added: dict[str, int] = {}
    problems: dict[str, str] = {}
    warnings: list[str] = []

    def read_all(index: Index) -> None:
        for chat, home in found.chats:
            try:
                if chat.id in existing:
                    writer.take_hand_edits(chat.id)
                captured = read_transcript(writer, chat, home, live=False, index=index)
                added[chat.id] = added.get(chat.id, 0) + captured.turns
                if captured.broken_lines:
                    skipped = count(captured.broken_lines, "unreadable line")
                    warnings.append(f"{chat.transcript}: skipped {skipped}")
            except OSError as error:
                problems[chat.id] = f"{chat.transcript}: {error}"
            advance()

    reconcile(writer)
    existing = set(writer.store.all_keys())
    writer.with_index(read_all)
    snapshot.save(writer.workspace)
    update_links(writer)
    if added and not model_choice.why_off(writer.workspace):
        writer.queue.hand_over(JobKind.EMBED)
    sessions = sum(turns > 0 for turns in added.values())
    return Imported(sessions, sum(added.values()), warnings, [*found.problems, *problems.values()])
