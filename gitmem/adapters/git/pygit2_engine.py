"""The usual engine. What libgit2 would get wrong for one file, it leaves to the CLI engine."""

from collections.abc import Collection, Iterator

import pygit2
from pygit2.enums import FileMode

from gitmem.adapters.git.cli_engine import SNAPSHOT_AUTHOR, SNAPSHOT_MESSAGE, Changes, CliEngine, LastChange
from gitmem.adapters.git.patches import read_patch
from gitmem.base.errors import GitError
from gitmem.base.records import FileChange
from gitmem.base.workspace import Worktree

_REGULAR = (FileMode.BLOB, FileMode.BLOB_EXECUTABLE)


def open_pygit2(worktree: Worktree) -> "Pygit2Engine | None":
    try:
        repository = pygit2.Repository(str(worktree.git_dir))
    except pygit2.GitError:
        return None
    return None if repository.is_bare else Pygit2Engine(worktree, repository)


def _walk(item: pygit2.Object, path: str) -> Iterator[tuple[str, bytes]]:
    if isinstance(item, pygit2.Tree):
        for child in item:
            yield from _walk(child, f"{path}/{child.name}".lstrip("/"))
    elif isinstance(item, pygit2.Blob) and item.filemode in _REGULAR:
        yield path, item.data


def _child(folder: pygit2.Object | None, name: str) -> pygit2.Object | None:
    return folder[name] if isinstance(folder, pygit2.Tree) and name in folder else None


def _changed_files(
    versions: list[pygit2.Object | None], path: str, wanted: dict[str, set[str]]
) -> Iterator[str]:
    """Where the first version differs from all the others. `wanted` has the names to follow in a folder."""
    new, *old = ((item.id, item.filemode) if item is not None else None for item in versions)
    if new in old:
        return
    if any(item is not None and not isinstance(item, pygit2.Tree) for item in versions):
        yield path
    for name in wanted.get(path, ()):
        children = [_child(item, name) for item in versions]
        yield from _changed_files(children, f"{path}/{name}".lstrip("/"), wanted)


class Pygit2Engine:
    name = "pygit2"

    def __init__(self, worktree: Worktree, repository: pygit2.Repository) -> None:
        self.worktree = worktree
        self.repository = repository

    def _tree(self, commit: str) -> pygit2.Tree:
        return self.repository.revparse_single(commit).peel(pygit2.Tree)

    def resolve(self, ref: str) -> str | None:
        try:
            return str(self.repository.revparse_single(ref).peel(pygit2.Commit).id)
        except (KeyError, pygit2.GitError):
            return None

    def read_files(self, commit: str, path: str = "") -> Iterator[tuple[str, bytes]]:
        tree = self._tree(commit)
        if not path or path in tree:
            yield from _walk(tree[path] if path else tree, path)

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
        try:
            reference = self.repository.references.get(ref)
            if (reference and str(reference.target)) != base:
                raise GitError(f"{ref} moved while it was being saved; run `git mem flush`")
            if reference:
                reference.set_target(commit)
            else:
                self.repository.references.create(ref, commit)
        except (pygit2.GitError, KeyError, ValueError, OSError) as error:
            raise GitError(f"cannot update {ref}: {error}") from error
        return commit

    def diff_against_head(self, path: str) -> FileChange:
        file = self.worktree.root / path
        if file.is_symlink() or any(
            self.repository.get_attr(path, name) for name in ("filter", "working-tree-encoding")
        ):
            return CliEngine(self.worktree, "filters").diff_against_head(path)
        head = self.resolve("HEAD")
        old = dict(self.read_files(head, path)).get(path, b"") if head else b""
        new = file.read_bytes() if file.is_file() else b""
        # A patch points into these buffers, so they must outlive it.
        old, new = (content.replace(b"\r\n", b"\n") for content in (old, new))
        return read_patch(path, pygit2.Patch.create_from(old, new, context_lines=0).data)

    def last_changes(self, paths: Collection[str], since: float) -> dict[str, LastChange]:
        try:
            return self._walk_changes(paths, since)
        except (KeyError, pygit2.GitError):
            # In a linked worktree, libgit2 walks past the end of a shallow history.
            return CliEngine(self.worktree, "missing objects").last_changes(paths, since)

    def _walk_changes(self, paths: Collection[str], since: float) -> dict[str, LastChange]:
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
