"""Deciding which turn is behind each line of a commit, by the lines alone."""

import json
import re
import time
from collections import Counter
from collections.abc import Iterator
from functools import cache, lru_cache, partial
from typing import NamedTuple

from gitmem.adapters.git.history import Commit, FileDiff, History
from gitmem.base.text import checksum
from gitmem.stores.links.alignment import FEW_LINES, NEARLY_ALL, Match, align
from gitmem.stores.links.database import Author, Links, Role, is_traceable, unpack
from gitmem.stores.links.edits import Edit, Event, Side, events_of, load_edit, sides
from gitmem.stores.links.fingerprints import Lines
from gitmem.stores.links.intake import EARLY
from gitmem.stores.links.line_hashes import hash_content

LATE = 14 * 86400  # after this, a commit has to hold more of an edit to be matched to it
MANY_LINES = 6  # in a row, they are no coincidence in any file and at any time
REVERT_SUBJECT = r"(?i)(?:\[[^\]]*\] *|[\w()-]+: *)?(?:revert|roll(?:ed|s)? ?back|back(?:ed)? ?out)"
_MOST_HOLDERS = 4  # a line that more files were given is boilerplate
_REMOVALS = (Role.DELETED, Role.DELETED_EARLIER, Role.REVERTS_WRITING)
_REVERTS = (Role.REVERTS_WRITING, Role.REVERTS_DELETING)


class Claim(NamedTuple):
    """A line of the commit that an edit could account for."""

    rank: tuple[float, ...]  # the highest claim gets the line
    edit: Edit
    role: Role
    path: str
    line: int  # an index into the file's added lines, or into its removed ones
    sources: range  # likewise, into the edit's

    @property
    def side(self) -> str:
        return "-" if self.role in _REMOVALS else "+"


class Matched(NamedTuple):
    claims: list[Claim]
    files: dict[str, tuple[Side, Side]]

    def lines_of(self, claim: Claim) -> Lines:
        added, removed = self.files[claim.path]
        return added.lines if claim.side == "+" else removed.lines


class _Pair(NamedTuple):
    """An edit, and a file of the commit that may hold it."""

    edit: Edit
    path: str
    at_home: bool  # it is the edit's file, or one that its lines have gone to
    events: list[Event]


class Matcher:
    def __init__(self, links: Links, history: History) -> None:
        self.links, self.db, self.history = links, links.db, history
        self._edit = lru_cache(maxsize=2000)(partial(load_edit, links))
        self._events: dict[int, list[Event]] = {}
        self._watched = {file for (file,) in self.db.execute("SELECT DISTINCT file FROM edits")}
        self._watched |= {checksum(path) for (path,) in self.db.execute("SELECT new FROM renames")}
        self._watched |= {checksum(path) for (path,) in self.db.execute("SELECT DISTINCT path FROM matches")}

    def _edits_of_file(self, *paths: str) -> set[int]:
        if self._watched.isdisjoint(map(checksum, paths)):
            return set()
        names = {name for path in paths if path for name in self.links.names(path, later=False)}
        select = "SELECT number FROM edits WHERE file = ? UNION SELECT edit FROM matches WHERE path = ?"
        return {edit for name in names for (edit,) in self.db.execute(select, (checksum(name), name))}

    def _edits_with(self, prints: set[int]) -> set[int]:
        """Return the edits, of any file, that have some of these line hashes or runs."""
        select = f"""SELECT group_concat(edit) FROM prints JOIN edits ON number = edit
                     WHERE print IN (SELECT value FROM json_each(?))
                     GROUP BY print HAVING count(DISTINCT file) <= {_MOST_HOLDERS}"""
        rows = self.db.execute(select, (str(list(prints)),))
        shared = Counter(int(edit) for (edits,) in rows for edit in edits.split(","))
        return {edit for edit, count in shared.items() if count > 1}

    def _pairs(self, commit: Commit, hashes: dict[str, set[int]]) -> Iterator[_Pair]:
        self._watched.update(checksum(new) for _, new in commit.renames)
        files = {path: diff for path, diff in commit.files.items() if is_traceable(path)}
        at_home = {path: self._edits_of_file(path, diff.old_path) for path, diff in files.items()}
        losing = {edit for path, diff in files.items() if diff.removed for edit in at_home[path]}
        for path, diff in files.items():
            prints = hashes[path] if diff.old_path else hashes[path] | set(Lines.of(diff.added[:2000]).runs)
            others = self._edits_with(prints)
            # An edit too small to be found so may still have been moved here.
            others |= {each for each in losing if self._is_small_and_among(each, hashes[path])}
            for edit in map(self._edit, sorted(at_home[path] | others)):
                if max(commit.when, commit.committed) >= edit.first - EARLY:
                    if edit.number not in self._events:
                        self._events[edit.number] = events_of(self.links, edit.number)
                    events = self._events[edit.number]
                    yield _Pair(edit, path, edit.number in at_home[path], events)

    def _is_small_and_among(self, number: int, hashes: set[int]) -> bool:
        lines = self._edit(number).added.lines
        return len(lines) < FEW_LINES and not hashes.isdisjoint(lines.hashes)

    def match(self, commit: Commit, hashes: dict[str, set[int]]) -> Matched:
        """Return the claims that win the commit's lines. `hashes` are those of its added lines, by file."""
        pairs = list(self._pairs(commit, hashes))
        if not pairs:
            return Matched([], {})
        files = sides(
            {path: Lines.of(diff.added) for path, diff in commit.files.items()},
            {path: Lines.of(diff.removed) for path, diff in commit.files.items()},
        )
        contest = _Contest(self, commit, files, pairs)
        claims = _settle([claim for pair in pairs for claim in contest.claims_of(pair)])
        self._watched.update(map(checksum, {claim.path for claim in claims}))
        for claim in claims:
            self._events.pop(claim.edit.number, None)
        return Matched(claims, files)

    def uncommitted(self, head: str, files: dict[str, FileDiff]) -> dict[str, dict[int, list[Author]]]:
        """Return what `Links.authors` would say of each file, if these changes were committed now."""
        now = int(time.time())
        hashes = {path: hash_content(b"\n".join(diff.added)) for path, diff in files.items()}
        matched = self.match(Commit(f"{head}^0" if head else "", now, now, "", files, []), hashes)
        found: dict[str, dict[int, list[Author]]] = {path: {} for path in files}
        numbers = {path: diff.numbers("+") for path, diff in files.items()}
        for claim in sorted(matched.claims, key=lambda claim: claim.role == Role.CARRIED):
            if claim.side == "+" and claim.role not in _REVERTS:
                number = numbers[claim.path][matched.lines_of(claim).places[claim.line]]
                author = Author(self.links.key_of(claim.edit.session), claim.edit.turn, claim.role)
                found[claim.path].setdefault(number, []).append(author)
        return found


def _settle(claims: list[Claim]) -> list[Claim]:
    """Give each line to its best claim. A line of an edit is not spent in two files."""
    won: dict[tuple[object, ...], Claim] = {}
    spent: dict[tuple[object, ...], str] = {}
    for claim in sorted(claims, key=lambda claim: claim.rank, reverse=True):
        # A line can have been written by one turn, formatted by another, and deleted by a third before.
        contest = (claim.side, claim.role == Role.CARRIED, claim.role in _REVERTS)
        line, source = (*contest, claim.path, claim.line), (*contest, claim.edit.number, claim.sources.start)
        if line not in won and spent.setdefault(source, claim.path) == claim.path:
            won[line] = claim
    return list(won.values())


class _Contest:
    """The evidence for each edit's part in one commit."""

    def __init__(
        self, matcher: Matcher, commit: Commit, files: dict[str, tuple[Side, Side]], pairs: list[_Pair]
    ) -> None:
        self.links, self.db, self.history = matcher.links, matcher.db, matcher.history
        self.commit, self.files = commit, files
        earlier = {event.commit for pair in pairs for event in pair.events if event.live}
        self._ancestors = lru_cache(partial(matcher.history.ancestors_among, earlier, commit.id))

    def _landed(self, pair: _Pair, *roles: Role) -> set[int]:
        """Return the edit's lines that an ancestor of the commit holds in one of these roles."""
        held = [event for event in pair.events if event.role in roles and event.live]
        return {line for event in held if event.commit in self._ancestors() for line in event.lines}

    def _standing(self, pair: _Pair) -> set[int]:
        """Return the edit's lines that stood before the commit. To add them again is to copy them."""
        known = {pair.edit.path, *(event.path for event in pair.events)} - {""}
        paths = sorted({name for path in known for name in self.links.names(path, later=True)})
        parent = self.commit.id.removesuffix("^0") if self.commit.id.endswith("^0") else f"{self.commit.id}^"
        lines = set[int]()
        for _, content in self.history.files_at(parent, paths):
            found = align(Lines.of(content.split(b"\n")), pair.edit.added.lines).values()
            lines.update(
                line for match in found if match.same and match.stretch > 1 for line in match.sources
            )
        return lines

    def claims_of(self, pair: _Pair) -> Iterator[Claim]:
        edit, (added, removed) = pair.edit, self.files[pair.path]
        yield from self._holds(pair, added, edit.added, edit.removed, Role.WROTE, Role.WROTE_EARLIER)
        if pair.at_home:
            yield from self._holds(
                pair, removed, edit.removed, edit.added, Role.DELETED, Role.DELETED_EARLIER
            )
            if pair.events and self._is_revert_of(pair):
                yield from self._undoes(pair, removed, edit.added, edit.removed, Role.REVERTS_WRITING)
                yield from self._undoes(pair, added, edit.removed, edit.added, Role.REVERTS_DELETING)

    def _older_than(self, edit: Edit) -> set[int]:
        """Return the lines that the commit already had before the edit, if it has been amended since."""
        select = "SELECT keys FROM commits WHERE time = ? AND committed < ?"
        rows = self.db.execute(select, (self.commit.when, int(edit.first)))
        return {key for (keys,) in rows for key in unpack(keys)}

    def _holds(
        self, pair: _Pair, text: Side, side: Side, other: Side, new: Role, again: Role
    ) -> Iterator[Claim]:
        """Yield a claim for each line in which the commit does what the edit did."""
        if not _is_worth_aligning(pair, text.lines, side.lines, new):
            return
        edit, found = pair.edit, align(text.lines, side.lines, other.lines)
        amended = self.commit.when < edit.first - EARLY
        older = (
            self._older_than(edit)
            if found and self.commit.when < int(edit.first) <= self.commit.committed
            else ()
        )
        found = {
            line: match
            for line, match in found.items()
            if match.stretch and text.lines.hashes[line] not in older
        }
        exact = {line: match for line, match in found.items() if match.same}
        # A commit that seems older than the edit is what the edit was modelled on, unless it has all of it.
        predates = max(self.commit.when, self.commit.committed) < int(edit.first)
        if not found or (predates and _share(exact, side)[1] < NEARLY_ALL):
            return
        timely = not amended and self.commit.when <= edit.last + LATE
        size, share = _share(found, side)
        landed = self._landed(pair, new, Role.CARRIED) if new == Role.WROTE else self._landed(pair, new)
        elsewhere = any(event.live and event.role == new for event in pair.events)
        fidelity = sum(match.same for match in found.values()) / len(found)
        standing = cache(partial(self._standing, pair))
        for line, match in found.items():
            is_repeat = landed.issuperset(match.sources)
            is_much = match.stretch >= MANY_LINES or (share >= 0.5 and size >= FEW_LINES)
            if side.carried.issuperset(match.sources):
                role, enough = (
                    Role.CARRIED,
                    new == Role.WROTE and match.same and pair.at_home and not is_repeat,
                )
                # The commit that the turn went on to format has the same words, but is not its work.
                form = text.lines.hashes[line]
                is_old_form = form in other.lines.where_hash and form not in side.lines.where_hash
                is_later = self.commit.committed >= int(edit.first) and not is_old_form
                enough = enough and is_later and (timely or is_much)
            elif line in text.carried:
                role, enough = Role.MOVED, new == Role.WROTE and is_repeat and match.same
                enough = enough and (match.stretch >= FEW_LINES or share >= 0.5)
            elif is_repeat:
                role, enough = again, match.same and (is_much or (pair.at_home and share >= 0.8))
                enough = enough and (new != Role.WROTE or standing().isdisjoint(match.sources))
            elif not pair.at_home:
                role, enough = new, is_much
            elif timely:
                role, enough = new, match.same or share >= 0.5 or match.stretch >= FEW_LINES
            else:
                role, enough = new, is_much or (amended and share >= 0.8)
            if enough:
                fresh = pair.at_home and not is_repeat
                rank = (
                    match.same,
                    fresh and timely,
                    match.stretch * fidelity,
                    fresh,
                    share,
                    not elsewhere,
                    edit.first,
                    edit.turn,
                )
                yield Claim(rank, edit, role, pair.path, line, match.sources)

    def _is_revert_of(self, pair: _Pair) -> bool:
        """Tell whether the commit takes lines back on purpose, rather than replaces or drops them."""
        message, edit = self.commit.message, pair.edit
        if re.match(REVERT_SUBJECT, message):
            return True
        if "evert" in message:  # a squash lists the messages of its commits
            select = "SELECT id, message FROM commits WHERE id IN (SELECT value FROM json_each(?))"
            for name, said in self.db.execute(select, (json.dumps([event.commit for event in pair.events]),)):
                subject = said.partition("\n")[0]
                if f"reverts commit {name[:7]}" in message or f'Revert "{subject}"' in message:
                    return True
        added, removed = (side.own_hashes for side in self.files[pair.path])
        wrote, deleted = edit.added.own_hashes, edit.removed.own_hashes
        if len(wrote & removed) + len(deleted & added) < 0.8 * len(wrote | deleted):
            return False
        if len(deleted & added) >= max(FEW_LINES, 0.8 * len(deleted)):
            return True  # the earlier text is back
        # A squash of a branch that has a revert need not say so.
        reverts = [event for event in pair.events if event.role in _REVERTS]
        return added <= deleted and any(event.commit not in self._ancestors() for event in reverts)

    def _undoes(self, pair: _Pair, text: Side, side: Side, other: Side, role: Role) -> Iterator[Claim]:
        found = align(text.lines, side.lines, other.lines)
        _, share = _share(found, side)
        landed = (
            self._landed(pair, Role.WROTE if role == Role.REVERTS_WRITING else Role.DELETED)
            if found
            else set()
        )
        for line, match in found.items():
            if line not in text.carried and landed.intersection(match.sources):
                rank = (match.same, match.stretch, share, pair.edit.first, pair.edit.turn)
                yield Claim(rank, pair.edit, role, pair.path, line, match.sources)


def _is_worth_aligning(pair: _Pair, text: Lines, source: Lines, role: Role) -> bool:
    """Tell cheaply whether a commit may hold an edit. Most edits of a busy file share a line or two with it."""
    if not (text and source):
        return False
    shared = text.telling_set & source.telling_set
    if len(shared) >= min(MANY_LINES, max(len(source.telling_set) / 2, 1)):
        return True
    if shared and pair.at_home:
        parts = [{source.hashes[line] for line in event.lines} for event in pair.events if event.role == role]
        if shared.difference(*parts) or any(shared >= part & source.telling_set for part in parts):
            return True  # no commit has these lines yet, or one had just these
    return text.resembles(source)


def _share(found: dict[int, Match], side: Side) -> tuple[int, float]:
    """Return how many of an edit's telling lines were found, and their share of all."""
    telling = side.lines.telling
    count = sum(telling[line] for line in {line for match in found.values() for line in match.sources})
    return count, count / max(sum(telling), 1)
