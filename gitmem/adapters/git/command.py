"""The git CLI in one worktree, and the small look-ups that are not worth loading pygit2 for."""

import io
import os
from collections.abc import Callable, Iterable, Iterator

from gitmem.adapters.git.process import ANY_CODE, GitProcess
from gitmem.adapters.git.remembered import RememberedProcess
from gitmem.base.workspace import Worktree

OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}  # a partial clone then fetches nothing
# Matches nothing. Without a wildcard, `diff-index` on a path in the index's first folder takes quadratic
# time in git 2.39: six seconds for 50,000 files.
AGAINST_SLOW_DIFF = ":(glob).git/*"
# These outweigh the user's settings, so that `git log` prints only what its format asks for.
PLAIN_LOG = (
    "-c", "log.follow=false", "log", "--no-show-signature", "--no-color", "--no-notes", "--no-renames",
    "--root", "--encoding=UTF-8", f"-O{os.devnull}",
)  # fmt: skip
STATUS = ("status", "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules")
_BATCH = 200


def literal(path: str) -> str:
    return f":(literal){path}"


def split_names(output: bytes) -> list[str]:
    return [os.fsdecode(name) for name in output.split(b"\0") if name]


def files_in_status(output: bytes) -> list[str]:
    return [row[3:] for row in split_names(output) if not row.endswith("/")]


def join_names(names: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(name) + b"\0" for name in names)


class Git:
    def __init__(self, worktree: Worktree) -> None:
        self.worktree = worktree

    @property
    def _options(self) -> tuple[str, ...]:
        where = (f"--git-dir={self.worktree.git_dir}", f"--work-tree={self.worktree.root}")
        return (*where, "-c", "diff.autoRefreshIndex=false")  # which would take a lock

    def start(self, *arguments: str, stdin: bytes = b"", **variables: str) -> GitProcess:
        return GitProcess(self.worktree.root, *self._options, *arguments, stdin=stdin, **variables)

    def remembered(self, *arguments: str, sources: Callable[[], Iterable[str]] = tuple) -> GitProcess:
        """Start a look-up that depends only on HEAD and on the files that `sources` names."""
        return RememberedProcess(self.worktree.root, *self._options, *arguments, sources=sources, **OFFLINE)

    def index_file(self) -> list[str]:
        return [f"{self.worktree.git_dir}/index"]

    def look_up(self, *arguments: str, index: str | None = None) -> GitProcess:
        """Start a command that fetches nothing. `index` is the file that git named to one of its hooks."""
        variables = OFFLINE | {"GIT_INDEX_FILE": index} if index else OFFLINE
        return self.start(*arguments, stdin=b"", **variables)

    def run(self, *arguments: str, stdin: bytes = b"", check: bool = True, **variables: str) -> bytes:
        return self.start(*arguments, stdin=stdin, **variables).output(accept=(0,) if check else ANY_CODE)

    def blobs(self, names: list[str], **variables: str) -> Iterator[bytes | None]:
        """Yield each named object's content, or None if it is missing or no blob."""
        for first in range(0, len(names), _BATCH):
            batch = names[first : first + _BATCH]
            asked = os.fsencode("".join(f"{name}\n" for name in batch))
            answers = io.BytesIO(self.run("cat-file", "--batch", stdin=asked, check=False, **variables))
            for _ in batch:
                *_, kind, size = b"", b"", *answers.readline().split()
                content = answers.read(int(size) + 1)[:-1] if size.isdigit() else None
                yield content if kind == b"blob" else None

    def with_attribute(self, paths: list[str], *names: str) -> set[str]:
        """Return the paths that have any of these attributes. libgit2 would miss a quoted pattern."""
        report = self.run("check-attr", "-z", "--stdin", *names, stdin=join_names(paths))
        fields = os.fsdecode(report).split("\0")  # path, attribute, value, path, ...
        values = zip(fields[::3], fields[2::3], strict=False)
        return {path for path, value in values if value not in ("unspecified", "unset")}

    def replace_ref(self, ref: str, commit: str) -> None:
        """Move the ref and empty its reflog, which would keep erased text alive."""
        self.run("update-ref", ref, commit)
        self.run("reflog", "expire", "--expire=all", ref, check=False)

    def empty_reflogs(self, prefix: str) -> None:
        """Empty the reflog of each ref under `prefix`. There are some if core.logAllRefUpdates=always."""
        if refs := self.text("for-each-ref", "--format=%(refname)", prefix, check=False).split():
            self.run("reflog", "expire", "--expire=all", *refs, check=False)

    def text(self, *arguments: str, check: bool = True) -> str:
        return self.run(*arguments, check=check).decode(errors="replace").rstrip("\n")

    def branch(self) -> str:
        return self.text("symbolic-ref", "-q", "--short", "HEAD", check=False) or "HEAD"

    def latest_commits(self, limit: int, without: str) -> list[tuple[str, str]]:
        """Return the short id and subject of each commit that changed anything outside a folder."""
        log = (*PLAIN_LOG, f"-{limit}", "--no-merges", "--format=%h %s", "HEAD", "--", ".")
        rows = self.text(*log, f":(exclude){without}", check=False).split("\n")
        return [(name, subject) for name, _, subject in (row.partition(" ") for row in rows if row)]

    def tracked(self, folder: str) -> set[str]:
        listing = self.remembered("ls-files", "-z", "--", literal(folder), sources=self.index_file)
        return set(split_names(listing.output()))

    def sizes_at_head(self, paths: list[str]) -> dict[str, int]:
        """Return the size in bytes of each of these files that HEAD holds."""
        listing = self.look_up("ls-tree", "-l", "-z", "HEAD", "--", *map(literal, paths))
        rows = (row.partition("\t") for row in split_names(listing.output(accept=ANY_CODE)))
        return {path: int(size) for about, _, path in rows if (size := about.split()[-1]).isdigit()}

    def changed(self, folder: str = ".") -> set[str]:
        """Return the files that are modified, new, deleted or staged. Git is faster at it than libgit2."""
        return set(files_in_status(self.run(*STATUS, "--", literal(folder))))

    def staged(self, folder: str) -> set[str]:
        """Return the files that the index adds, changes or removes, or that have a conflict."""
        compare = ("diff-index", "--cached", "--name-only", "-z", "HEAD", "--", literal(folder))
        return set(split_names(self.run(*compare, AGAINST_SLOW_DIFF, check=False)))

    def ever_tracked(self, folder: str) -> set[str]:
        """Return the files that some commit holds or held, on any branch or in a reflog."""
        commits = ("--ignore-missing", "--exclude=refs/gitmem/*", "--all", "--reflog", "--full-history")
        names = ("--format=", "--name-only", "-z", "--", literal(folder))
        without = "".join(f"^{commit}\n" for commit in self._untracked_in_stashes()).encode()
        return set(split_names(self.run(*PLAIN_LOG, *commits, "--stdin", *names, stdin=without, check=False)))

    def _untracked_in_stashes(self) -> list[str]:
        """Return the commits in which stashes keep untracked files. Each is a stash's third parent."""
        stashes = self.text("rev-list", "-g", "--format=%P", "refs/stash", "--", check=False).split("\n")
        return [parents[2] for parents in map(str.split, stashes) if len(parents) == 3]

    def stashed_untracked(self, folder: str) -> Iterator[tuple[int, set[str]]]:
        """Yield the time of each stash that took untracked files from a folder, and those files."""
        holders = "".join(f"{commit}\n" for commit in self._untracked_in_stashes())
        if not holders:
            return
        listing = ("--no-walk", "--stdin", "--format=/%ct", "--name-only", "-z", "--", literal(folder))
        printed = os.fsdecode(self.run(*PLAIN_LOG, *listing, stdin=holders.encode()))
        for stash in f"\0{printed}".split("\0/")[1:]:  # no path begins with a slash
            when, *paths = stash.split("\0")
            yield int(when), {path.removeprefix("\n") for path in paths if path}

    def is_checked_out_from_a_commit(self, path: str) -> bool:
        """Return whether a file is as `git checkout COMMIT -- PATH` leaves it: an old version, staged."""
        blob = self.text("hash-object", "--", path, check=False)
        if not blob or blob != self.text("rev-parse", "-q", "--verify", f":0:{path}", check=False):
            return False
        search = ("-1", "--format=%H", f"--find-object={blob}", "HEAD", "--branches", "--remotes", "--tags")
        return bool(self.run(*PLAIN_LOG, *search, "--full-history", "--", literal(path), check=False))

    def earlier_versions(self, path: str, limit: int = 10) -> list[bytes]:
        commits = self.text("rev-list", f"-{limit}", "--skip=1", "HEAD", "--", literal(path), check=False)
        return [self.run("cat-file", "blob", f"{commit}:{path}", check=False) for commit in commits.split()]

    def not_ignored(self, paths: Iterable[str]) -> set[str]:
        """Return the paths that git does not ignore. It stops at one in a submodule or behind a symlink."""
        report = self.run("check-ignore", "-z", "-v", "-n", "--stdin", stdin=join_names(paths), check=False)
        fields = os.fsdecode(report).split("\0")  # source, line, rule, path, source, ...
        return {path for rule, path in zip(fields[2::4], fields[3::4], strict=False) if rule[:1] in ("", "!")}

    def delete_refs(self, prefix: str) -> None:
        commands = self.run("for-each-ref", "--format=delete %(refname)", prefix)
        self.run("update-ref", "--stdin", stdin=commands)
