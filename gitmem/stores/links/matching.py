"""Deciding which turn is behind each line of a commit, by the lines alone."""

import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache, partial
from itertools import groupby
from typing import NamedTuple

from gitmem.adapters.git.ancestry import Ancestry
from gitmem.adapters.git.history import Commit, FileDiff, History
from gitmem.base.text import checksum
from gitmem.stores.links.alignment import FEW_LINES
from gitmem.stores.links.contest import DOING, LATE, REPLACES, REVERTS, Claim, Contest, Pair
from gitmem.stores.links.database import Author, Links, Role, is_traceable
from gitmem.stores.links.edits import Event, Side, events_of, file_key, load_edit, sides
from gitmem.stores.links.fingerprints import Lines, runs_in
from gitmem.stores.links.intake import EARLY
from gitmem.stores.links.line_hashes import hash_content

_MANY_COMMITS = 200
_RARE = "GROUP BY print HAVING count(DISTINCT file) <= 4"  # a line that more files were given is boilerplate


class Matched(NamedTuple):
    claims: list[Claim]
    files: dict[str, tuple[Side, Side]]
    originals: set[tuple[int, str]]  # edits, each with an earlier commit that it turns out to copy

    def lines_of(self, claim: Claim) -> Lines:
        added, removed = self.files[claim.path]
        return added.lines if claim.side == "+" else removed.lines

    def new_forms(self) -> Iterator[tuple[int, int]]:
        """Yield the hash of each line that the commit formatted, with its edit. It may turn up so again."""
        for claim in self.claims:
            if claim.role == Role.MOVED and (lines := self.lines_of(claim)).telling[claim.line]:
                yield lines.hashes[claim.line], claim.edit.number


_NOTHING = Matched([], {}, set())


class Matcher:
    def __init__(self, links: Links, history: History, commits: Collection[str] = ()) -> None:
        """`commits` are those that it will match. For many, it pays to keep the prints in memory."""
        self.links, self.db, self.history = links, links.db, history
        self._ancestry, self._all_prints = Ancestry(history, commits), None
        if len(commits) >= _MANY_COMMITS:
            select = f"SELECT print FROM prints JOIN edits ON number = edit {_RARE}"
            self._all_prints = {each for (each,) in self.db.execute(select)}
        self._edit = lru_cache(maxsize=2000)(partial(load_edit, links))
        self._events: dict[int, list[Event]] = {}
        self._originals = set(self.db.execute("SELECT edit, id FROM originals"))
        self._rewritten: dict[int, set[int]] = {}  # by author date, the edits of commits on no branch
        select = """SELECT time, edit FROM commits JOIN matches ON commit_ = number
                    WHERE NOT live AND role IN (?, ?)"""
        for when, edit in self.db.execute(select, DOING):
            self._rewritten.setdefault(when, set()).add(edit)
        select = """SELECT first, number FROM edits WHERE EXISTS (SELECT 1 FROM prints WHERE edit = number)
                    AND NOT EXISTS (SELECT 1 FROM matches JOIN commits ON commits.number = commit_
                                    WHERE edit = edits.number AND live) ORDER BY first"""
        self._waiting: list[tuple[float, int]] = self.db.execute(select).fetchall()
        self._watched = {int(file, 16) for (file,) in self.db.execute("SELECT DISTINCT file FROM edits")}
        self._watched |= {file_key(path) for (path,) in self.db.execute("SELECT new FROM renames")}
        self._watched |= {file_key(path) for (path,) in self.db.execute("SELECT DISTINCT path FROM matches")}

    def _is_awaited(self, commit: Commit) -> bool:
        """Tell whether an edit of the days before a commit is in no commit yet."""
        made = max(commit.when, commit.committed)
        start, end = bisect_left(self._waiting, (made - LATE,)), bisect_left(self._waiting, (made + 1,))
        return end > start

    def _edits_of_file(self, *paths: str) -> set[int]:
        if self._watched.isdisjoint(map(file_key, paths)):
            return set()
        names = {name for path in paths if path for name in self.links.names(path, later=False)}
        select = "SELECT number FROM edits WHERE file = ? UNION SELECT edit FROM matches WHERE path = ?"
        return {edit for name in names for (edit,) in self.db.execute(select, (checksum(name), name))}

    def _left_behind(self, path: str) -> set[int]:
        """Return the uncommitted edits of files whose lines moved to this one. A stash may bring them."""
        select = """SELECT number FROM edits WHERE file IN (
                        SELECT file FROM matches JOIN edits ON number = edit
                        WHERE matches.path = ? AND edits.path != matches.path AND role = ?)
                    AND NOT EXISTS (SELECT 1 FROM matches WHERE edit = number)"""
        return {edit for (edit,) in self.db.execute(select, (path, Role.MOVED))}

    def _edits_with(self, prints: Iterable[int]) -> set[int]:
        """Return the edits, of any file, that have some of these line hashes or runs."""
        if self._all_prints is not None and len(prints := self._all_prints.intersection(prints)) < 2:
            return set()
        select = f"""SELECT group_concat(edit) FROM prints JOIN edits ON number = edit
                     WHERE print IN (SELECT value FROM json_each(?)) {_RARE}"""
        rows = self.db.execute(select, (str(list(set(prints))),))
        shared = Counter(int(edit) for (edits,) in rows for edit in edits.split(","))
        return {edit for edit, count in shared.items() if count > 1}

    def _concerns_no_edit(self, commit: Commit, prints: Mapping[str, Iterable[int]]) -> bool:
        """Tell quickly that a commit has no turn's file and no turn's line, as most of a long history."""
        if self._all_prints is None or commit.renames or commit.when in self._rewritten:
            return False
        has_file = not self._watched.isdisjoint(map(file_key, prints))
        return not has_file and all(map(self._all_prints.isdisjoint, prints.values()))

    def _at_home(self, commit: Commit) -> dict[str, set[int]]:
        """Return the edits that belong to each of the commit's files."""
        if commit.renames:
            self._watched.update(file_key(new) for _, new in commit.renames)
        files = commit.files.items()
        at_home = {
            path: self._edits_of_file(path, diff.old_path) for path, diff in files if is_traceable(path)
        }
        # An amend or a rebase can take an edit to another file, with no commit that renames it.
        if rewritten := self._rewritten.get(commit.when):
            for path, edits in at_home.items():
                came, went = (hash_content(b"".join(side)) for side in commit.files[path][1:3])
                for edit in map(self._edit, rewritten):
                    if _has_most(came, edit.added) or _has_most(went, edit.removed):
                        edits.add(edit.number)
        return at_home

    def _pairs(self, commit: Commit, path: str, at_home: set[int], others: set[int]) -> Iterator[Pair]:
        for edit in map(self._edit, sorted(at_home | others)):
            is_in_time = max(commit.when, commit.committed) >= edit.first - EARLY
            if is_in_time and (edit.number, commit.id) not in self._originals:
                if edit.number not in self._events:
                    self._events[edit.number] = events_of(self.links, edit.number)
                yield Pair(edit, path, edit.number in at_home, self._events[edit.number])

    def _with_companions(
        self, commit: Commit, pairs: list[Pair], files: dict[str, tuple[Side, Side]]
    ) -> list[Pair]:
        """Where an uncommitted edit has gone to another file, later ones of its file may have gone too."""
        found = {(pair.edit.number, pair.path): pair for pair in pairs}
        for edit, path, at_home, events in pairs:
            if at_home or any(event.live for event in events) or len(edit.added.own_hashes) < FEW_LINES:
                continue
            runs = edit.added.lines.run_set
            if len(runs & files[path][0].lines.run_set) * 2 > len(runs):
                select = "SELECT number FROM edits WHERE file = ? AND first > ?"
                later = {number for (number,) in self.db.execute(select, (edit.file, edit.first))}
                for pair in self._pairs(commit, path, later, set()):
                    if not any(event.live for event in pair.events):
                        found[pair.edit.number, path] = pair
        return list(found.values())

    def match(self, commit: Commit, hashes: Mapping[str, Iterable[int]]) -> Matched:
        """Return the claims that win the commit's lines. `hashes` are those of its added lines, by file."""
        # Runs cost more than hashes. They find an edit that was both formatted and taken to another file.
        is_awaited, prints = self._is_awaited(commit), dict(hashes)
        for path, diff in commit.files.items():
            if is_awaited or not diff.old_path:
                prints[path] = [*hashes[path], *runs_in(b" ".join(diff.added[:2000]))]
        if self._concerns_no_edit(commit, prints):
            return _NOTHING
        at_home, pairs = self._at_home(commit), list[Pair]()
        for path, edits in at_home.items():
            others = self._edits_with(prints[path]) | (self._left_behind(path) if edits else set())
            if others or edits:
                pairs += self._pairs(commit, path, edits, others)
        if not pairs:
            return _NOTHING
        files = sides(
            {path: Lines.of(diff.added) for path, diff in commit.files.items()},
            {path: Lines.of(diff.removed) for path, diff in commit.files.items()},
        )
        for path in at_home:  # lines that the commit moves here bring their edits along
            moved = set[int]().union(*(at_home.get(origin, ()) for origin in files[path][0].origins))
            if moved := moved - at_home[path]:
                moved -= {pair.edit.number for pair in pairs if pair.path == path}
                pairs += self._pairs(commit, path, set(), moved)
        pairs = self._with_companions(commit, pairs, files)
        contest = Contest(self.links, self.history, self._ancestry, commit, files, pairs)
        claims = _settle([claim for pair in pairs for claim in contest.claims_of(pair)])
        claims = _without_chance([claim for claim in claims if claim.role != Role.COPIES], commit, files)
        self._watched.update(map(file_key, {claim.path for claim in claims}))
        if self._all_prints is not None:
            self._all_prints.update(each for each, _ in Matched(claims, files, set()).new_forms())
        if claimed := {claim.edit.number for claim in claims}:
            self._waiting = [each for each in self._waiting if each[1] not in claimed]
        for number in claimed:
            self._events.pop(number, None)
        return Matched(claims, files, contest.originals)

    def uncommitted(self, head: str, files: dict[str, FileDiff]) -> dict[str, dict[int, list[Author]]]:
        """Return what `Links.authors` would say of each file, if these changes were committed now."""
        now = int(time.time())
        hashes = {path: hash_content(b"\n".join(diff.added)) for path, diff in files.items()}
        matched = self.match(Commit(f"{head}^0" if head else "", now, now, "", files, []), hashes)
        found: dict[str, dict[int, list[Author]]] = {path: {} for path in files}
        numbers = {path: diff.numbers("+") for path, diff in files.items()}
        for claim in sorted(matched.claims, key=lambda claim: claim.role == Role.CARRIED):
            if claim.side == "+" and claim.role not in REVERTS:
                number = numbers[claim.path][matched.lines_of(claim).places[claim.line]]
                author = Author(self.links.key_of(claim.edit.session), claim.edit.turn, claim.role)
                found[claim.path].setdefault(number, []).append(author)
        return found


def _has_most(hashes: set[int], side: Side) -> bool:
    return len(hashes & side.own_hashes) * 2 > len(side.own_hashes)


def _settle(claims: list[Claim]) -> list[Claim]:
    """Give each line to its best claim. A line of an edit is not spent in two files."""
    won: dict[tuple[object, ...], Claim] = {}
    spent: dict[tuple[object, ...], str] = {}
    for claim in sorted(claims, key=lambda claim: claim.rank, reverse=True):
        # A line can have been written by one turn, formatted by another, and deleted by a third before.
        contest = (claim.side, claim.role == Role.CARRIED, claim.role in REVERTS, claim.role in REPLACES)
        line, source = (*contest, claim.path, claim.line), (*contest, claim.edit.number, claim.sources.start)
        if line not in won and spent.setdefault(source, claim.path) == claim.path:
            won[line] = claim
    return list(won.values())


def _without_chance(claims: list[Claim], commit: Commit, files: dict[str, tuple[Side, Side]]) -> list[Claim]:
    """Drop the slight claims amid lines that no turn claims. Whoever changed those changed these too."""
    by_side: dict[tuple[str, str], list[Claim]] = {}
    for claim in claims:
        if claim.role not in REPLACES + REVERTS:
            by_side.setdefault((claim.path, claim.side), []).append(claim)
    by_chance = set[tuple[str, str, int]]()
    for (path, sign), its_claims in by_side.items():
        if slight := {each.line for each in its_claims if each.is_slight and each.role in DOING}:
            side, hunks = files[path][sign == "-"], commit.files[path].hunk_of_each(sign)
            firm, unclaimed = {each.line for each in its_claims} - slight, side.own() - slight
            keys = [(hunks[place], line in firm) for line, place in enumerate(side.lines.places)]
            for (_, is_firm), group in groupby(range(len(keys)), key=keys.__getitem__):
                lines = set(group)
                if not is_firm and len(lines & unclaimed) >= max(FEW_LINES, len(lines & slight) + 1):
                    by_chance.update((path, sign, line) for line in lines)
    return [it for it in claims if it.role not in DOING or (it.path, it.side, it.line) not in by_chance]
