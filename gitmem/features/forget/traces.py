"""After an erasure: searching every place that gitmem writes for the words, and saying what is left."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from gitmem.adapters.git import searching
from gitmem.adapters.git.command import Git
from gitmem.adapters.git.remote import local_refs
from gitmem.base import layout
from gitmem.base.paths import abbreviate_home
from gitmem.base.records import PROSE_LABELS
from gitmem.base.workspace import Location
from gitmem.stores.curated.scopes import scopes_of
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions.ids import public_id
from gitmem.stores.sessions.markdown import SessionText
from gitmem.stores.sessions.turns import Turn, is_turn

MOST_PHRASES, PHRASE_CHARS = 40, 60
# Shorter texts, such as "Done." and "All tests pass.", are in many chats.
_SHORTEST_REQUEST, _SHORTEST_SENTENCE = 13, 30
_LISTED = 10


def phrases_of(text: SessionText) -> list[str]:
    """Return phrases by which a copy of this public text can be known: its requests, then other sentences."""
    requests, others = [], []
    for block in text.blocks:
        if is_turn(block):
            turn = Turn.parse(block)
            short = len(turn.request) < _SHORTEST_REQUEST
            requests.append(f'"{turn.request}"' if short else turn.request.removesuffix("…"))
            others += turn.texts(*PROSE_LABELS)
        else:
            others += [line.lstrip("-* ") for line in block.split("\n") if not line.startswith("#")]
    sentences = (each.strip() for text in others for each in re.split(r"(?<=[.!?]) |\n", text))
    found = [*requests, *(each for each in sentences if len(each) >= _SHORTEST_SENTENCE)]
    return [phrase for phrase in dict.fromkeys(each[:PHRASE_CHARS] for each in found) if phrase != '""']


def _files_below(folder: Path) -> Iterator[Path]:
    walked = () if folder.is_symlink() else os.walk(folder)
    paths = (Path(parent, name) for parent, _, names in walked for name in sorted(names))
    return (path for path in paths if path.is_file() and not path.is_symlink())


def _content(path: Path) -> bytes:
    with suppress(OSError):  # the worker may have removed it
        return path.read_bytes().lower()
    return b""


def _held(content: bytes, phrases: Iterable[str]) -> set[str]:
    return {phrase for phrase in phrases if phrase.encode().lower() in content}


def _some(names: list[str]) -> str:
    return ", ".join(names[:_LISTED]) + (f" and {len(names) - _LISTED} more" if len(names) > _LISTED else "")


class Traces:
    """One search. `keys` are the sessions that lost text, and `is_whole` says that they lost all of it."""

    def __init__(self, writer: Writer, phrases: list[str], keys: list[str], is_whole: bool = False) -> None:
        self.writer, self.workspace, self.git = writer, writer.workspace, Git(writer.workspace.worktree)
        self.phrases, self.keys, self.is_whole = phrases[:MOST_PHRASES], keys, is_whole
        # The phrases that nothing which stays has too. Only those must be gone from the caches.
        self._unique = set(self.phrases)

    def left(self, ids: Iterable[str] = ()) -> Iterator[str]:
        """Yield a line for each place that has the phrases, or for a bank file that has one of the `ids`."""
        mentions = [*self.phrases, *ids]
        yield from self._in_sessions()
        yield from self._in_users_files(mentions)
        yield from self._in_users_commits(mentions)
        yield from self._in_caches()
        yield from self._in_refs()
        if self.keys:
            if (self.workspace.state / layout.PUBLISHED).exists() and self._is_own():
                yield "The remote and teammates' clones, until you and then they run `git mem sync`"
            yield "Unreachable git objects, until `git gc --prune=now`"

    def _is_own(self) -> bool:
        return not self.is_whole or any(key in self.writer.store.forgotten for key in self.keys)

    def _stays(self, content: bytes) -> bool:
        """Tell whether text that the user keeps has any of the phrases."""
        found = _held(content, self.phrases)
        self._unique -= found
        return bool(found)

    def _in_sessions(self) -> Iterator[str]:
        stores = (self.writer.store, self.writer.team)
        keys = [key for store in stores for key in store.all_keys() if self._stays(_content(store.path(key)))]
        if keys:
            yield f"Other turns that have some of the same words, in {_some(list(map(public_id, keys)))}"

    def _users_files(self) -> Iterator[Path]:
        """Yield the files of each bank and of curated memory, except the current copies of sessions."""
        for copies in self.writer.copies.values():
            current = {
                copies.folder / name
                for name, entry in copies.manifest.entries().items()
                if entry.key and entry.key not in self.keys
            }
            # The two differ in a clone that does without a bank, which may have had one before.
            for folder in dict.fromkeys((copies.worktree.bank, copies.worktree.root / layout.BANK)):
                for path in _files_below(folder):
                    if path not in current and path != copies.worktree.bank / layout.RECENT:
                        yield path
        for scope in scopes_of(Location.of(self.workspace)).values():
            yield from (path for path in scope.folder.glob("*") if path.is_file())
            yield from (file.path for file in scope.candidate_files())

    def _in_users_files(self, mentions: list[str]) -> Iterator[str]:
        for path in self._users_files():
            # What is left of a session names itself, and so do the facts that were learned from it.
            is_prose = layout.BANK in path.parts and (self.is_whole or layout.COPIES not in path.parts)
            wanted = _held(content := _content(path), mentions if is_prose else self.phrases)
            self._unique -= wanted
            if wanted:
                lines = enumerate(content.split(b"\n"), 1)
                number = next(number for number, line in lines if _held(line, wanted))
                yield f"{self._shown(path)}:{number}: mentions it; edit it if it says too much"

    def _in_users_commits(self, mentions: list[str]) -> Iterator[str]:
        for path, commit in searching.committed_files_holding(self.git, mentions, layout.BANK).items():
            yield f"{path}: in git's history from commit {commit}, and wherever that was pushed"
        messages = searching.messages_holding(self.git, self.phrases)
        if commits := [name for name, text in messages.items() if self._stays(os.fsencode(text).lower())]:
            yield f"Commit messages that have some of the same words: {_some(commits)}"

    def _in_caches(self) -> Iterator[str]:
        worktrees = [copies.worktree for copies in self.writer.copies.values()]
        folders = {self.workspace.state, *(worktree.state for worktree in worktrees)}
        paths = [path for folder in folders for path in _files_below(folder)]
        for path in [*paths, *(worktree.bank / layout.RECENT for worktree in worktrees)]:
            if not path.name.startswith(layout.VECTORS) and _held(_content(path), self._unique):
                yield f"{self._shown(path)}: still has it; run `git mem flush`, then `git mem doctor`"

    def _in_refs(self) -> Iterator[str]:
        unique, gone = sorted(self._unique), self.keys if self.is_whole else []
        for ref in searching.refs_holding(
            self.git, local_refs(self.git, layout.LOCAL_REF, layout.NOTES_REF), unique
        ):
            yield f"{ref}: still has it; run `git mem flush`, then `git mem doctor`"
        # These mirror the remote, so they change only with it.
        notes = local_refs(self.git, layout.FETCHED_NOTES_REF)
        mirrors = searching.refs_holding(self.git, notes, [*unique, *(f"session {key}" for key in gone)])
        if self.keys:
            shared, paths = (
                local_refs(self.git, layout.SHARED_REFS),
                (f"sessions/{key}.md" for key in self.keys),
            )
            mirrors += searching.refs_holding(self.git, shared, [*self.phrases, *gone], *paths)
        until = "`git mem sync` takes it back or says how to" if self._is_own() else "its owner takes it back"
        yield from (f"{ref}: this clone's copy of what the remote has, until {until}" for ref in mirrors)

    def _shown(self, path: Path) -> str:
        root = self.workspace.root
        return str(path.relative_to(root)) if path.is_relative_to(root) else abbreviate_home(path)
