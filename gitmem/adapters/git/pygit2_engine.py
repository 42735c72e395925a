"""The usual engine. It answers as the CLI engine does, without starting git."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager

import pygit2
from pygit2.enums import FileMode

from gitmem.adapters.git.cli_engine import (
    SNAPSHOT_AUTHOR,
    SNAPSHOT_MESSAGE,
    Changes,
    CliEngine,
    LastChange,
    TreeEntry,
)
from gitmem.adapters.git.freshness import origin_of
from gitmem.adapters.git.patches import read_patch
from gitmem.base import layout
from gitmem.base.errors import GitError
from gitmem.base.records import FileChange
from gitmem.base.workspace import Worktree


def open_pygit2(worktree: Worktree) -> "Pygit2Engine | None":
    try:
        repository = pygit2.Repository(str(worktree.git_dir))
    except pygit2.GitError:
        return None
    return None if repository.is_bare else Pygit2Engine(worktree, repository)


@contextmanager
def as_git_error(prefix: str = "") -> Iterator[None]:
    try:
        yield
    except (pygit2.GitError, KeyError, ValueError, OSError) as error:
        # libgit2 sets no message when the disk refuses an object.
        unsaid = str(error) == "no error"
        said = "git's objects could not be written; check the free space" if unsaid else error
        raise GitError(f"{prefix}{said}") from error


def _walk(item: pygit2.Object, path: str) -> Iterator[tuple[str, TreeEntry]]:
    if isinstance(item, pygit2.Tree):
        for child in item:
            yield from _walk(child, f"{path}/{os.fsdecode(child.raw_name or b'')}".lstrip("/"))
    else:
        yield path, TreeEntry(item.filemode, str(item.id))


def _child(folder: pygit2.Object | None, name: str) -> pygit2.Object | None:
    return folder[name] if isinstance(folder, pygit2.Tree) and name in folder else None


def _changed_files(
    versions: list[pygit2.Object | None], path: str, wanted: dict[str, set[str]]
) -> Iterator[str]:
    """Yield the files whose first version differs from all others. `wanted` names each folder's entries."""
    new, *old = ((item.id, item.filemode) if item is not None else None for item in versions)
    if new in old:
        return
    if any(item is not None and not isinstance(item, pygit2.Tree) for item in versions):
        yield path
    for name in wanted.get(path, ()):
        children = [_child(item, name) for item in versions]
        yield from _changed_files(children, f"{path}/{name}".lstrip("/"), wanted)


def _bank_entries(commit: pygit2.Commit) -> list[tuple[object, ...]]:
    bank = _child(commit.tree, layout.BANK)
    if not isinstance(bank, pygit2.Tree):
        return []
    return [(item.raw_name, item.id, item.filemode) for item in bank if item.name != layout.COPIES]


def _last_bank_change(commit: pygit2.Commit) -> pygit2.Commit | None:
    """As in `git log -1 -- PATH`, a merge leads to the first parent that has the same bank."""
    bank = _bank_entries(commit)
    while parents := commit.parents:
        same = next((parent for parent in parents if _bank_entries(parent) == bank), None)
        if same is None:
            return commit
        commit = same
    return commit if bank else None


class Pygit2Engine(CliEngine):
    def __init__(self, worktree: Worktree, repository: pygit2.Repository) -> None:
        super().__init__(worktree, reason="")
        self.repository = repository

    def _tree(self, commit: str) -> pygit2.Tree:
        return self.repository.revparse_single(commit).peel(pygit2.Tree)

    def resolve(self, ref: str) -> str | None:
        try:
            return str(self.repository.revparse_single(ref).peel(pygit2.Commit).id)
        except (KeyError, ValueError, pygit2.GitError):
            return None

    def branch_ref(self) -> str:
        target = self.repository.references["HEAD"].raw_target
        return os.fsdecode(target) if isinstance(target, bytes) else ""

    @as_git_error("cannot read a commit: ")
    def list_files(self, commit: str, path: str = "") -> dict[str, TreeEntry]:
        tree = self._tree(commit)
        return dict(_walk(tree[path] if path else tree, path)) if not path or path in tree else {}

    def _read_blobs(self, blobs: list[str]) -> Iterator[bytes | None]:
        return (None if item is None else item.read_raw() for item in map(self.repository.get, blobs))

    def write_commit(self, base: str | None, changes: Changes, parent: str | None = None) -> str:
        index = pygit2.Index()
        if base:
            index.read_tree(self._tree(base))
        for path, content in changes:
            if content is not None:
                index.add(pygit2.IndexEntry(path, self.repository.create_blob(content), FileMode.BLOB))
            elif path in index:
                index.remove(path)
        author, tree = pygit2.Signature(*SNAPSHOT_AUTHOR), index.write_tree(self.repository)
        parents = [parent] if parent else []
        return str(self.repository.create_commit(None, author, author, SNAPSHOT_MESSAGE, tree, parents))

    def write_snapshot(self, ref: str, base: str | None, changes: Changes) -> str:
        commit = self.write_commit(base, changes)
        with as_git_error(f"cannot update {ref}: "):
            reference = self.repository.references.get(ref)
            if (reference and str(reference.target)) != base:
                raise GitError(f"{ref} moved while it was being saved; run `git mem flush`")
            if reference:
                reference.set_target(commit)
            else:
                self.repository.references.create(ref, commit)
        return commit

    def diff_against_head(self, path: str) -> FileChange:
        file = self.worktree.root / path
        head = self.resolve("HEAD")
        old = dict(self.read_files(head, path)).get(path, b"") if head else b""
        new = file.read_bytes() if file.is_file() else b""
        # A patch points into these buffers, so they must outlive it.
        old, new = (content.replace(b"\r\n", b"\n") for content in (old, new))
        patch = pygit2.Patch.create_from(old, new, context_lines=0).data
        return read_patch(path, patch.decode(errors="replace"))

    @as_git_error("cannot read the history: ")
    def last_changes(self, paths: Collection[str], since: float) -> dict[str, LastChange]:
        wanted: dict[str, set[str]] = {}
        for path in paths:
            while path:
                path, _, name = path.rpartition("/")
                wanted.setdefault(path, set()).add(name)
        head = self.resolve("HEAD")
        # libgit2's own walker reads the whole history before it yields a commit.
        waiting = [self.repository[head].peel(pygit2.Commit)] if head and paths else []
        seen: set[pygit2.Oid] = set()
        shallow = self.repository.is_shallow
        found: dict[str, LastChange] = {}
        while waiting:
            commit = waiting.pop()
            if commit.id in seen or commit.commit_time < int(since):
                continue
            seen.add(commit.id)
            parents = commit.parents
            waiting += parents
            trees: list[pygit2.Object | None] = [item.tree for item in (commit, *parents)]
            for path in _changed_files(trees, "", wanted):
                if path in paths and (path not in found or commit.commit_time > found[path].when):
                    found[path] = LastChange(commit.commit_time, str(commit.id), shallow and not parents)
        return found

    @as_git_error("cannot read the history: ")
    def _commits_behind(self) -> int:
        if self.repository.head_is_unborn:
            return 0
        head = self.repository.head.peel(pygit2.Commit)
        walker = self.repository.walk(head.id)
        if last := _last_bank_change(head):
            walker.hide(last.id)
        for tip in origin_of(self.worktree):
            if tip in self.repository:
                walker.hide(tip)
        return sum(1 for _ in walker)
