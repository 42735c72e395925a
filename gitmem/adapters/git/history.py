"""Reading history for links, fates and `why`. The CLI is faster at it than libgit2. Nothing is fetched."""

import codecs
import io
import os
import re
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from gitmem.adapters.git.command import OFFLINE, Git, split_names
from gitmem.base.workspace import Worktree

MAX_CHANGED_LINES = 200_000
_HEADER = ("--encoding=UTF-8", "--format=%x00%H %at %ct 0%n%B%n%x00")
_END = b"#\n"  # diff-tree echoes it after a patch, none of whose lines begins so
_PLUS, _MINUS, _AT = b"+-@"
_SIGNS = {_PLUS, _MINUS}


class FileDiff(NamedTuple):
    """The lines that a commit adds to one file, and those that it removes."""

    old_path: str  # empty for a new file
    added: list[bytes]
    removed: list[bytes]
    hunks: list[bytes]  # their `@@` lines

    def numbers(self, sign: str) -> list[int]:
        """Return the line number of each added ("+") line, or that which each removed ("-") line had."""
        spans = re.findall(rf"(?m)^@@[^@]*? [{sign}](\d+)(?:,(\d+))?".encode(), b"".join(self.hunks))
        return [int(start) + step for start, length in spans for step in range(int(length or 1))]

    def hunk_of_each(self, sign: str) -> list[int]:
        """Return the index of the hunk that each added or removed line is in."""
        sizes = (len(self._replace(hunks=[hunk]).numbers(sign)) for hunk in self.hunks)
        return [hunk for hunk, size in enumerate(sizes) for _ in range(size)]


class Commit(NamedTuple):
    id: str
    when: int  # the author's date, which amend, rebase and cherry-pick keep
    committed: int
    message: str
    files: dict[str, FileDiff]  # a deleted file is under the name that it had
    renames: list[tuple[str, str]]
    whole: bool = True  # false if the clone lacks what its patch needs


def unquoted_path(quoted: bytes) -> str:
    name = quoted.rstrip(b"\t\n")
    return os.fsdecode(codecs.escape_decode(name[1:-1])[0] if name.startswith(b'"') else name)


@lru_cache(maxsize=4096)
def _patched_file(header: bytes) -> str:
    """Return the path in a `--- a/path` or `+++ b/path` line, or nothing for a file that is absent."""
    name = unquoted_path(header[4:])
    return "" if name == "/dev/null" else name[2:]


def _read_commits(stream: Iterator[bytes]) -> Iterator[Commit]:
    """Yield each commit whose patch is whole, which the next header or `_END` shows."""
    # unidiff cannot do this: it decodes a whole patch into memory, and a commit may add millions of lines.
    commit, diff, in_hunk, room, old_name = None, FileDiff("", [], [], []), False, 0, ""
    for line in stream:
        first = line[0]
        if in_hunk and first in _SIGNS:
            room -= 1
            if room > 0:
                (diff.added if first == _PLUS else diff.removed).append(line[1:])
        elif first == 0:
            if commit:
                yield commit
            name, when, committed = line[1:].split()[:3]
            message = b"".join(iter(stream.__next__, b"\0\n")).decode(errors="replace")
            commit = Commit(name.decode(), int(when), int(committed), message.strip(), {}, [])
            in_hunk, room = False, MAX_CHANGED_LINES
        elif first == _AT:
            in_hunk = True
            diff.hunks.append(line)
        elif first == _MINUS:
            old_name = _patched_file(line)
        elif commit:
            if first == _PLUS:
                diff = commit.files[_patched_file(line) or old_name] = FileDiff(old_name, [], [], [])
            elif line.startswith(b"diff "):
                in_hunk = False
            elif line == _END:
                yield commit
                commit = None
            elif line.startswith(b"rename from "):
                old_name = unquoted_path(line.removeprefix(b"rename from "))
            elif line.startswith(b"rename to "):
                commit.renames.append((old_name, unquoted_path(line.removeprefix(b"rename to "))))


class History:
    def __init__(self, worktree: Worktree) -> None:
        self.git = Git(worktree)

    def _run(self, *arguments: str, lines: Iterable[str] = (), check: bool = True) -> bytes:
        stdin = "".join(f"{line}\n" for line in lines).encode()
        return self.git.run(*arguments, stdin=stdin, check=check, **OFFLINE)

    def commit_of(self, revision: str) -> str:
        """Return the commit that a revision names, or an empty string."""
        asked = ("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        said = self._run(*asked, check=False).decode().strip()
        return said if said.isalnum() else ""  # git prints the ends of a range, and `^` for an exclusion

    def branch_tips(self, *conditions: str) -> set[str]:
        tips = self._run("for-each-ref", *conditions, "--format=%(objectname)", "refs/heads", "refs/remotes")
        return set(tips.decode().split())

    def unrelated(self, tips: set[str], others: set[str]) -> set[str]:
        """Return the tips that have no commit in common with any of the others."""
        if not (tips and others):
            return set()
        revisions = [*tips, *(f"^{tip}" for tip in others)]
        roots = self._run("rev-list", "--max-parents=0", "--stdin", lines=revisions).decode().split()
        # A branch also has a root of its own if it merged another project in.
        doubtful = tips & self.branch_tips(*(f"--contains={root}" for root in roots)) if roots else ()
        return {tip for tip in doubtful if not self.merge_base(tip, *others)}

    def commits(self, tips: Collection[str], without: Collection[str] = (), since: float = 0) -> list[str]:
        """Return the commits under `tips`, parents first. Raises GitError if one of them is gone."""
        if not tips:
            return []
        revisions = [*tips, *(f"^{tip}" for tip in without)]
        # --since stops at the first commit with a wrong date, and --since-as-filter needs git 2.37.
        listing = self._run(
            "rev-list", "--reverse", "--date-order", "--timestamp", "--stdin", lines=revisions
        )
        rows = map(bytes.split, io.BytesIO(listing))
        return [name.decode() for committed, name in rows if int(committed) >= int(since)]

    def ancestors_among(self, commits: Collection[str], tip: str) -> set[str]:
        """Return those of the commits that `tip` contains."""
        if not (commits and tip):
            return set()
        outside = self._run("rev-list", "--stdin", lines=[*commits, f"^{tip}"])
        return set(commits).difference(outside.decode().split())

    def parents(self, tips: Collection[str], limit: int) -> dict[str, list[str]]:
        """Return the parents of the latest commits under `tips`. Each commit comes before its parents."""
        order = ("--date-order", f"--max-count={limit}")
        rows = self._run("rev-list", "--parents", *order, "--stdin", lines=tips).decode().splitlines()
        return {name: parents for name, *parents in map(str.split, rows)}

    def changed_between(self, old: str, new: str) -> list[str]:
        return split_names(self._run("diff-tree", "-r", "-z", "--name-only", old, new))

    def paths_at(self, commit: str) -> list[str]:
        listing = self._run("ls-tree", "-r", "-z", "--name-only", "--full-tree", commit, check=False)
        return split_names(listing)

    def files_at(self, commit: str, paths: list[str]) -> Iterator[tuple[str, bytes]]:
        """Yield the path and content of each of these files that the commit has."""
        contents = self.git.blobs([f"{commit}:{path}" for path in paths], **OFFLINE)
        pairs = zip(paths, contents, strict=False)
        return ((path, content) for path, content in pairs if content is not None)

    def existing(self, prefixes: list[str]) -> set[str]:
        """Return the commits that these prefixes name, on a branch or not."""
        rows = self._run("cat-file", "--batch-check", lines=prefixes, check=False) if prefixes else b""
        return set(re.findall(r"(?m)^(\w+) commit ", rows.decode()))

    def _without_patch(self, name: str) -> Iterator[Commit]:
        header = self._run("rev-list", "-1", "--no-commit-header", *_HEADER, name, "--")
        return (commit._replace(whole=False) for commit in _read_commits(io.BytesIO(header + _END)))

    def read(self, names: list[str], cut_off: Collection[str]) -> Iterator[Commit]:
        """Yield each commit with its changed lines, but none where a shallow history is `cut_off`."""
        # Without --full-index, git spends a tenth of its time on shortening ids.
        patch = ("-r", "-p", "-U0", "-M", "--full-index", "--root", "--always", *_HEADER)
        lacking, names = [n for n in names if n in cut_off], [n for n in names if n not in cut_off]
        done, after_each = 0, b""  # git flushes its output at `_END`, which is slow after each commit
        while done < len(names):
            asked = b"".join(f"{name}\n".encode() + after_each for name in names[done:]) + _END
            process = self.git.start("diff-tree", "--stdin", *patch, stdin=asked, GIT_FLUSH="0", **OFFLINE)
            for commit in _read_commits(process.lines()):
                done += 1
                yield commit
            # Git stops at an object that a partial clone lacks. Find out in which commit, and go on after it.
            if after_each:
                lacking += names[done : done + 1]
                done += 1
            after_each = _END
        for name in lacking:
            yield from self._without_patch(name)

    def changes(self, old: str, new: str = "") -> dict[str, FileDiff]:
        """Return the changed lines between two commits, or between one and the worktree's tracked files."""
        command, ends = ("diff-tree", (old, new)) if new else ("diff-index", (old,))
        patch = self._run(command, "-r", "-p", "-U0", "-M", *ends, "--")
        nameless_header = b"\0- 0 0\n\0\n"
        return next(_read_commits(io.BytesIO(nameless_header + patch + _END))).files

    def subjects(self, start: str, end: str, limit: int) -> dict[str, str]:
        """Return the latest commits that `end` has and `start` lacks, oldest first and without merges."""
        form = ("--no-commit-header", "--encoding=UTF-8", "--format=%H %s")
        order = ("--no-merges", "--date-order", "--reverse", f"--max-count={limit}")
        rows = self._run("rev-list", *form, *order, end, f"^{start}", "--").decode(errors="replace")
        return dict(re.findall(r"(?m)^(\w+) (.*)", rows))

    def merge_base(self, one: str, *others: str) -> str:
        return self._run("merge-base", one, *others, check=False).decode().strip()

    def is_on_a_branch(self, commit: str) -> bool:
        return bool(
            self._run("for-each-ref", "--count=1", "--contains", commit, "refs/heads", "refs/remotes")
        )
