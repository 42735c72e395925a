"""Following lines back, through the commits that only carried them, to the turns that wrote them."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple

from gitmem.adapters.git.blame import BlamedLine, blame, ignored_commits
from gitmem.adapters.git.history import MAX_CHANGED_LINES, FileDiff, History
from gitmem.base.errors import GitError
from gitmem.features.provenance import carrying
from gitmem.stores.links.database import Author, Links, Role
from gitmem.stores.links.intake import EARLY
from gitmem.stores.links.matching import Matcher

MAX_STEPS = 20  # how many times a line can have been carried
_MOST_REVERTED = 20  # of a reverted merge's commits; a larger return is known by its lines alone


class Deed(StrEnum):
    """What a turn did to some lines, in the order in which `why` names the turns."""

    WROTE = "wrote"
    DELETED = "deleted"
    FORMATTED = "formatted"
    MOVED = "moved"
    RESTORED = "brought back"
    CARRIED = "formatted or moved"
    CORRECTED = "was corrected"  # the commit only corrects lines that the turn had just written
    WORKED = "worked on"  # the commit, though not these lines


class Credit(NamedTuple):
    session: str
    turn: int
    deed: Deed
    commit: str  # empty if the work is not committed


@dataclass
class Trail:
    """What is known of one line."""

    end: BlamedLine  # the earliest place that it has been followed to
    credits: list[Credit] = field(default_factory=list)
    respaced: BlamedLine | None = None  # where a change since `end` altered only its whitespace


class _Step(NamedTuple):
    """Where a line was before a change carried it."""

    revision: str
    path: str
    number: int
    deed: Deed


_Trails = dict[int, list[Trail]]  # by line number; lines that were one before formatting meet again


class Tracer:
    def __init__(self, links: Links, history: History) -> None:
        self.links, self.history = links, history
        self._authors, self._earlier = cache(links.authors), cache(links.repeated_by)
        self._uncommitted: dict[str, FileDiff] = {}
        self._uncommitted_authors: dict[str, dict[int, list[Author]]] = {}

    @cached_property
    def _ignored(self) -> tuple[str, ...]:
        return ignored_commits(self.history.git)

    def blame(self, path: str, numbers: Collection[int], *revision: str) -> dict[int, Trail]:
        """Start a trail at each of these lines, or at all. Without a revision, they are the worktree's."""
        found = blame(self.history.git, path, numbers, "-w", *revision)
        # Blame takes a new file for a like one that its commit removes, even if that one went elsewhere.
        if {line.path for line in found.values()}.difference(self.links.names(path, later=False)):
            for number, line in blame(
                self.history.git, path, numbers, "-w", "--no-follow", *revision
            ).items():
                if line.commit and any(author.role == Role.WROTE for author in self._behind(line)):
                    found[number] = line
        trails = {number: Trail(line) for number, line in found.items()}
        # `-w` passes over changes of whitespace, whoever made them. `^HEAD` stops blame at the last commit.
        is_carried = self.links.has_matches(path, Role.CARRIED)
        if is_carried or not revision:
            span = revision if is_carried else ("^HEAD",)
            for number, line in blame(self.history.git, path, numbers, *span).items():
                if line.commit != found[number].commit and (is_carried or not line.commit):
                    trails[number].respaced = line
        return trails

    def untracked(self, path: str, numbers: Collection[int]) -> list[Trail]:
        """Start a trail at each of these lines, or at all, of a file that git cannot blame."""
        lines = enumerate(self._lines_of(path), 1)
        return [Trail(BlamedLine("", path, n, text, 0)) for n, text in lines if n in numbers or not numbers]

    def _lines_of(self, path: str) -> list[bytes]:
        with (self.history.git.worktree.root / path).open("rb") as file:
            return list(islice(file, MAX_CHANGED_LINES))

    def follow(self, trails: Collection[Trail]) -> None:
        """Follow each trail as far back as it goes, and credit the turns on the way."""
        places = (line for trail in trails for line in (trail.end, trail.respaced) if line)
        if paths := {line.path for line in places if not line.commit}:
            self._read_worktree(paths)
        going = list(trails)
        for _ in range(MAX_STEPS):
            if not (going := self._step_back(going)):
                break

    def _read_worktree(self, paths: set[str]) -> None:
        head = self.history.commit_of("HEAD")
        self._uncommitted = self.history.changes(head) if head else {}
        for path in paths - self._uncommitted.keys():  # git does not track it
            lines = self._lines_of(path)
            self._uncommitted[path] = FileDiff("", lines, [], [b"@@ -0,0 +1,%d @@\n" % len(lines)])
        self._uncommitted_authors = Matcher(self.links, self.history).uncommitted(head, self._uncommitted)

    def _in_file(self, line: BlamedLine) -> dict[int, list[Author]]:
        if line.commit:
            return self._authors(line.commit, line.path)
        return self._uncommitted_authors.get(line.path, {})

    def _behind(self, line: BlamedLine) -> list[Author]:
        return self._in_file(line).get(line.number, [])

    def _may_be_carried(self, line: BlamedLine) -> bool:
        """Tell whether a line's commit is worth reading."""
        if not line.commit:
            return True
        if any(author.role == Role.WROTE for author in self._behind(line)):
            return bool(self._earlier(line.commit)) or line.commit.startswith(self._ignored)
        return line.committed >= self._began - EARLY

    @cached_property
    def _began(self) -> float:
        return self.links.began()

    def _steps(self, trails: list[Trail]) -> dict[tuple[str, str], dict[int, _Step]]:
        """Return where the carried lines came from, by their commit, path and number."""
        wanted: dict[str, dict[str, dict[int, bytes]]] = {}
        for line in filter(self._may_be_carried, (trail.end for trail in trails)):
            wanted.setdefault(line.commit, {}).setdefault(line.path, {})[line.number] = line.text
        steps: dict[tuple[str, str], dict[int, _Step]] = {}
        for commit, files in self._changes(wanted.keys()):
            parent = f"{commit}^" if commit else "HEAD"
            for path, lines in wanted[commit].items():
                found = steps[commit, path] = {}
                for number, source in carrying.sources(files, path, lines).items():
                    deed = Deed.MOVED if source.moved else Deed.FORMATTED
                    found[number] = _Step(parent, source.path, source.number, deed)
                if commit and path in files and lines.keys() - found.keys():
                    found |= dict(self._restored(commit, path, files[path])) | found
                left = {number: text for number, text in lines.items() if number not in found}
                if commit and left and commit.startswith(self._ignored):
                    found |= self._guessed(commit, path, left)
        return steps

    def _changes(self, commits: Collection[str]) -> Iterator[tuple[str, dict[str, FileDiff]]]:
        if "" in commits:
            yield "", self._uncommitted
        for commit in self.history.read(sorted(filter(None, commits)), ()):
            yield commit.id, commit.files

    def _restored(self, commit: str, path: str, diff: FileDiff) -> Iterator[tuple[int, _Step]]:
        """Yield the lines that the commit brings back, as a revert or as a copy of an earlier commit."""
        earlier = dict(self._earlier(commit)[:_MOST_REVERTED])
        for name, files in self._changes(earlier):
            if not (other := files.get(path)):
                continue
            is_reverted = earlier[name]
            if is_reverted:
                for number, old in carrying.restored(diff, other).items():
                    yield number, _Step(f"{name}^", other.old_path, old, Deed.RESTORED)
            elif other.added == diff.added and self._authors(name, path):
                for number, old in zip(diff.numbers("+"), other.numbers("+"), strict=False):
                    yield number, _Step(name, path, old, Deed.RESTORED)

    def _guessed(self, commit: str, path: str, lines: dict[int, bytes]) -> dict[int, _Step]:
        """Return git's guess at what these lines of an ignored commit were, if they look like it at all."""
        steps, git = {}, self.history.git
        with suppress(GitError):  # the commit has no parent here
            guesses = blame(git, path, lines, f"--ignore-rev={commit}", f"{commit}^!")
            for revision, name in {
                (old.commit, old.path) for old in guesses.values() if old.commit != commit
            }:
                texts = b"".join(filter(None, git.blobs([f"{revision}:{name}"]))).split(b"\n")
                for number, old in guesses.items():
                    text = b"".join(texts[old.number - 1 : old.number])
                    if old.commit == revision and carrying.is_alike(lines[number], text):
                        steps[number] = _Step(revision, name, old.number, Deed.FORMATTED)
        return steps

    def _step_back(self, trails: list[Trail]) -> list[Trail]:
        """End each trail, or take it past one more commit. Return those that go on."""
        steps, going = self._steps(trails), []
        onward: dict[tuple[str, str], _Trails] = {}
        for trail in trails:
            if line := trail.respaced:
                carriers = [each for each in self._behind(line) if each.role == Role.CARRIED]
                trail.credits += _credits(carriers, Deed.FORMATTED, line.commit)
            line = trail.end
            if any(each.role == Role.MAY_MOVE for each in self._behind(line)):
                continue  # nothing tells a move from a copy whose original was deleted
            if step := steps.get((line.commit, line.path), {}).get(line.number):
                # A turn that only moved a line found it there, so it did not bring it back.
                roles = (Role.WROTE,) if step.deed == Deed.RESTORED else (Role.CARRIED, Role.WROTE)
                carriers = [each for each in self._behind(line) if each.role in roles]
                trail.credits += _credits(carriers, step.deed, line.commit)
                onward.setdefault((step.revision, step.path), {}).setdefault(step.number, []).append(trail)
            else:
                trail.credits += self._at_the_end(line)
        for (revision, path), by_number in onward.items():
            with suppress(GitError):  # a partial clone lacks the file
                for number, earlier in self.blame(path, by_number, revision).items():
                    for trail in by_number[number]:
                        trail.end, trail.respaced = earlier.end, earlier.respaced
                        going.append(trail)
        return going

    def _at_the_end(self, line: BlamedLine) -> list[Credit]:
        """Return the credits for a line that was written where it stands."""
        writing = (Role.WROTE, Role.WROTE_EARLIER)
        if writers := [each for each in self._behind(line) if each.role in writing]:
            return _credits(writers[:1], Deed.WROTE, line.commit)
        if not line.commit:
            return []
        # Of the chats behind a commit, only the one that wrote nearest to the line may know of it.
        authors = self._in_file(line)
        written = (number for number in authors if authors[number][0].role == Role.WROTE)
        if nearest := min(written, key=lambda number: abs(number - line.number + 0.5), default=0):
            return _credits(authors[nearest][:1], Deed.WORKED, line.commit)
        linked = () if self.links.shares(line.commit) else self.links.of_commit(line.commit)
        return [
            Credit(link.session, link.turn, Deed.WORKED, line.commit) for link in linked if not link.corrected
        ]


def _credits(authors: list[Author], deed: Deed, commit: str) -> list[Credit]:
    return [Credit(author.session, author.turn, deed, commit) for author in authors]


def credits_of_commit(links: Links, commit: str) -> dict[Credit, int]:
    """Return what each turn did in a commit, with the number of lines."""
    deeds = {Role.WROTE: Deed.WROTE, Role.DELETED: Deed.DELETED, Role.CARRIED: Deed.CARRIED}
    shares, found = links.shares(commit), dict[Credit, int]()
    for link in links.of_commit(commit):
        own = {
            Credit(author.session, author.turn, deeds[author.role], commit): lines
            for author, lines in shares.items()
            if author.session == link.session and author.role in deeds
        }
        otherwise = Deed.CORRECTED if link.corrected else Deed.WORKED
        found |= own or {Credit(link.session, link.turn, otherwise, commit): link.corrected}
    return found
