"""The evidence for each edit's part in one commit, as claims on the commit's lines."""

import json
import re
from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

from gitmem.adapters.git.ancestry import Ancestry
from gitmem.adapters.git.history import Commit, History
from gitmem.stores.links.alignment import FEW_LINES, NEARLY_ALL, Match, align, exact_sizes
from gitmem.stores.links.database import Links, Role, unpack
from gitmem.stores.links.edits import Edit, Event, Side, checksum_of_change
from gitmem.stores.links.fingerprints import Lines
from gitmem.stores.links.intake import EARLY

LATE = 14 * 86400  # after this, a commit has to hold more of an edit to be matched to it
MANY_LINES = 6  # in a row, they are no coincidence in any file and at any time
DOING = (Role.WROTE, Role.DELETED)
REVERTS = (Role.REVERTS_WRITING, Role.REVERTS_DELETING)
REPLACES = (Role.OVERWRITES, Role.ADAPTS)
_REMOVALS = (Role.DELETED, Role.DELETED_EARLIER, Role.REVERTS_WRITING, *REPLACES)
_NAMES = re.compile(rb"[\w\x80-\xff]+").findall
_LARGEST_HUNK = 200  # added lines; more than that replace a file rather than adapt it
REVERT_SUBJECT = r"(?i)(?:\[[^\]]*\] *|[\w()-]+: *)?(?:revert|roll(?:ed|s)? ?back|back(?:ed)? ?out)"


class Claim(NamedTuple):
    """A line of the commit that an edit could account for."""

    rank: tuple[float, ...]  # the highest claim gets the line
    edit: Edit
    role: Role
    path: str
    line: int  # an index into the file's added lines, or into its removed ones
    sources: range  # likewise, into the edit's
    is_slight: bool = False  # it is a line or two of a larger edit, with no more of it around

    @property
    def side(self) -> str:
        return "-" if self.role in _REMOVALS else "+"


class Pair(NamedTuple):
    """An edit, and a file of the commit that may hold it."""

    edit: Edit
    path: str
    at_home: bool  # it is the edit's file, or one that its lines have gone to
    events: list[Event]


class Contest:
    def __init__(
        self,
        links: Links,
        history: History,
        ancestry: Ancestry,
        commit: Commit,
        files: dict[str, tuple[Side, Side]],
        pairs: list[Pair],
    ) -> None:
        self.links, self.db, self.history = links, links.db, history
        self.commit, self.files, self.pairs = commit, files, pairs
        self.originals: set[tuple[int, str]] = set()  # edits, each with a commit that it turns out to copy
        earlier = {event.commit for pair in pairs for event in pair.events if event.live}
        self._ancestors = cache(partial(ancestry.among, earlier, commit.id))
        self._adapted = cache(self._find_adapted)
        self._names_added = cache(
            lambda: [set(_NAMES(line)) for diff in commit.files.values() for line in diff.added]
        )
        self._says_revert = bool(re.match(REVERT_SUBJECT, commit.message))
        self._files_before = cache(self._read_before)
        self._stood: dict[int, set[int]] = {}
        self._dropped: dict[int, set[int]] = {}

    def claims_of(self, pair: Pair) -> Iterator[Claim]:
        edit, (added, removed) = pair.edit, self.files[pair.path]
        yield from self._holds(pair, added, edit.added, edit.removed, Role.WROTE, Role.WROTE_EARLIER)
        if not pair.at_home:
            return
        yield from self._holds_short_lines(pair)
        yield from self._holds(pair, removed, edit.removed, edit.added, Role.DELETED, Role.DELETED_EARLIER)
        if pair.events:
            yield from self._replaces(pair)
            if self._is_revert_of(pair):
                yield from self._undoes(pair, removed, edit.added, edit.removed, Role.REVERTS_WRITING)
                yield from self._undoes(pair, added, edit.removed, edit.added, Role.REVERTS_DELETING)

    # What earlier commits did

    def _landed(self, pair: Pair, *roles: Role) -> set[int]:
        """Return the edit's lines that an ancestor of the commit holds in one of these roles."""
        held = [event for event in pair.events if event.role in roles and event.live]
        held = [event for event in held if (pair.edit.number, event.commit) not in self.originals]
        return {line for event in held if event.commit in self._ancestors() for line in event.lines}

    def _read_before(self, *paths: str) -> list[Lines]:
        name = self.commit.id
        parent = name.removesuffix("^0") if name.endswith("^0") else f"{name}^"
        return [Lines.of(content.split(b"\n")) for _, content in self.history.files_at(parent, list(paths))]

    def _standing(self, pair: Pair) -> set[int]:
        """Return the edit's lines that stood before the commit. To add them again is to copy them."""
        edit = pair.edit
        if edit.number not in self._stood:
            known = {edit.path, *(event.path for event in pair.events)} - {""}
            paths = sorted({name for path in known for name in self.links.names(path, later=True)})
            lines = self._stood[edit.number] = set()
            for text in self._files_before(*paths):
                for match in align(text, edit.added.lines).values():
                    lines.update(match.sources if match.same and match.stretch > 1 else ())
        return self._stood[edit.number]

    def _was_gone(self, pair: Pair, lines: range) -> bool:
        """Tell whether a commit has removed these lines of the edit, and they did not stand until now."""
        is_removed = any(lines.start in event.lines for event in pair.events if event.role in REPLACES)
        return is_removed and self._standing(pair).isdisjoint(lines)

    def _deleted(self, edit: Edit) -> set[int]:
        """Return the edit's lines that uncommitted turns have deleted, and that none has added elsewhere."""
        if edit.number not in self._dropped:
            fresh = {pair.edit.number: pair.edit for pair in self.pairs if not self._landed(pair, *DOING)}
            gone, back = set[int](), set[int]()
            for other in (other for other in fresh.values() if other.first > edit.first):
                for side, lines in ((other.removed, gone), (other.added, back)):
                    for line, match in align(side.lines, edit.added.lines).items():
                        is_moved_away = side is other.removed and line in side.carried
                        if match.same and match.stretch > 1 and not is_moved_away:
                            lines.update(match.sources)
            self._dropped[edit.number] = gone - back
        return self._dropped[edit.number]

    def _find_originals(self, pair: Pair, exact: dict[int, Match]) -> None:
        """Note the commits older than the edit whose lines still stand, if this one holds the edit better."""
        edit, here = pair.edit, {line for match in exact.values() for line in match.sources}
        older = [event for event in pair.events if event.role == Role.WROTE and event.when <= edit.first]
        older = [event for event in older if event.live and len(event.lines & here) * 2 > len(event.lines)]
        if not older or _share(exact, edit.added)[1] < NEARLY_ALL:
            return
        gone = self._landed(pair, Role.OVERWRITES)
        for event in older:
            if event.commit in self._ancestors() and len(event.lines & gone) * 2 < len(event.lines):
                standing = self._standing(pair)
                if (
                    len(event.lines & standing) * 3 >= len(event.lines)
                    and (here & edit.added.own()) - standing
                ):
                    self.originals.add((edit.number, event.commit))

    def _without_older(self, found: dict[int, Match], text: Lines, edit: Edit) -> dict[int, Match]:
        """Leave out what the commit already had before the edit, if it has been amended since."""
        if not (found and self.commit.when < int(edit.first) <= self.commit.committed):
            return found
        select = "SELECT keys FROM commits WHERE time = ? AND committed <= ? AND id != ?"
        rows = self.db.execute(select, (self.commit.when, int(edit.first) - 1, self.commit.id))
        older = {key for (keys,) in rows for key in unpack(keys)}
        new = {line for line in found if text.hashes[line] not in older}
        blocks = {found[line].block for line in new if text.telling[line]}
        return {line: it for line, it in found.items() if it.block in blocks and (it.same or line in new)}

    # The commit does what the edit did

    def _holds_short_lines(self, pair: Pair) -> Iterator[Claim]:
        """Yield claims for an edit of short lines alone, if the commit is on time and adds each just once."""
        edit, commit, (added, _) = pair.edit, self.commit, self.files[pair.path]
        is_timely = edit.first - EARLY <= commit.when <= edit.last + LATE and commit.committed >= int(
            edit.first
        )
        places = {
            line: added.lines.where_hash.get(edit.added.lines.hashes[line], []) for line in edit.short_lines()
        }
        is_held = places and all(len(each) == 1 for each in places.values())
        if is_timely and is_held and not self._landed(pair, Role.WROTE):
            for source, (line,) in places.items():
                if line not in added.carried:
                    rank = (True, False, True, 0, True, 1, True, edit.first, edit.turn)
                    yield Claim(rank, edit, Role.WROTE, pair.path, line, range(source, source + 1), True)

    def _holds(
        self, pair: Pair, text: Side, side: Side, other: Side, new: Role, again: Role
    ) -> Iterator[Claim]:
        """Yield a claim for each line in which the commit does what the edit did."""
        if not _is_worth_aligning(pair, text.lines, side.lines, new):
            return
        edit, commit, is_writing = pair.edit, self.commit, new == Role.WROTE
        found = {line: it for line, it in align(text.lines, side.lines, other.lines).items() if it.stretch}
        # Without the order of its lines, nothing tells an edit from its model, and it keeps its old links.
        is_ordered = side.lines.ordered
        found = self._without_older(found, text.lines, edit) if is_writing and is_ordered else found
        exact = {line: match for line, match in found.items() if match.same}
        # A commit that seems older than the edit is its model, unless it adds every one of its lines.
        predates = is_ordered and max(commit.when, commit.committed) < int(edit.first)
        held = {line for match in exact.values() for line in match.sources}
        if not found or (predates and not (is_writing and len(held) == len(side.lines))):
            return
        moved = {line: match for line, match in exact.items() if line in text.carried}
        if is_writing and is_ordered:
            self._find_originals(pair, {line: exact[line] for line in exact.keys() - moved.keys()})
        moved_sizes, (_, moved_share) = exact_sizes(moved, text.lines), _share(moved, side)
        in_new_code = _beside(moved, text.own() - exact.keys()) if moved else set()
        amended = commit.when < edit.first - EARLY
        timely = not amended and commit.when <= edit.last + LATE
        (size, share), sizes = _share(found, side), exact_sizes(found, text.lines)
        exact_size, exact_share = _share(exact, side)
        landed = self._landed(pair, new, Role.CARRIED) if is_writing else self._landed(pair, new)
        elsewhere = any(event.live and event.role == new for event in pair.events)
        for line, match in found.items():
            is_repeat = landed.issuperset(match.sources)
            is_slight = is_ordered and match.stretch < min(FEW_LINES, sum(side.lines.telling) / 2)
            is_plain = sizes[match.block] >= MANY_LINES or (exact_share >= 0.5 and exact_size >= FEW_LINES)
            is_plain = is_plain and sizes[match.block] >= 0.8 * match.stretch
            # Lines that all differ a little may be a look-alike, unless the whole edit is there.
            is_much = is_plain or (share >= NEARLY_ALL and size >= FEW_LINES)
            if side.carried.issuperset(match.sources):
                # The same words in another form are from before the turn, or from a later formatter.
                form = text.lines.hashes[line]
                is_later = commit.committed >= int(edit.first) and form in side.lines.where_hash
                role, enough = Role.CARRIED, is_writing and match.same and pair.at_home and not is_repeat
                enough = enough and is_later and (timely or is_much) and not self._says_revert
                # A common line amid new code is not the one that the turn carried.
                enough = enough and (line in text.carried or not is_slight)
                # A turn that brought the lines from another file did not format them within this one.
                if line in text.carried and set(text.origins) == {pair.path} and not other.carried:
                    enough = False
            elif line in text.carried and (is_repeat or not (is_writing and timely and pair.at_home)):
                role, enough = Role.MOVED, is_writing and is_repeat and match.same and not is_slight
                enough = enough and (moved_sizes[match.block] >= FEW_LINES or moved_share >= 0.5)
                if enough and match.block in in_new_code and match.sources.start in self._deleted(edit):
                    role = Role.MAY_MOVE
            elif line in text.carried:
                # The commit removes an equal line elsewhere, but this one stands amid the edit's new lines.
                fresh_lines = (each for each in exact if each not in text.carried)
                role, enough = (
                    new,
                    match.same and any(exact[each].block == match.block for each in fresh_lines),
                )
                enough = enough and all(each in exact for each in (line - 1, line + 1))
            elif is_repeat:
                is_return = pair.at_home and (exact_share >= 0.8 or (is_writing and self._says_revert))
                role, enough = again, match.same and (is_plain or is_return)
                enough = enough and (not is_writing or self._was_gone(pair, match.sources))
            elif not pair.at_home:
                role, enough = new, is_much
            elif timely:
                role, enough = new, match.same or share >= 0.5 or match.stretch >= FEW_LINES
            else:
                role, enough = new, is_much or (amended and share >= 0.8)
            is_copy = is_writing and is_repeat and role != Role.CARRIED and sizes[match.block] >= FEW_LINES
            if not enough and is_copy and match.same:
                role, enough = Role.COPIES, True
            if enough:
                fresh, explains = pair.at_home and not is_repeat, match.stretch * len(exact) / len(found)
                rank = (match.same, not is_slight, fresh and timely, explains, fresh, share, not elsewhere)
                yield Claim(
                    (*rank, edit.first, edit.turn), edit, role, pair.path, line, match.sources, is_slight
                )

    # The commit takes the edit's lines away

    def _find_adapted(self, path: str) -> set[int]:
        """Return the removed lines in whose place the commit puts a line with most of their names."""
        diff, (_, removed) = self.commit.files[path], self.files[path]
        by_hunk: dict[int, list[set[bytes]]] = {}
        for hunk, text in zip(diff.hunk_of_each("+"), diff.added, strict=False):
            by_hunk.setdefault(hunk, []).append(set(_NAMES(text)))
        hunks, adapted = diff.hunk_of_each("-"), set()
        for line, place in enumerate(removed.lines.places):
            if 0 < len(unused := by_hunk.get(hunks[place], [])) <= _LARGEST_HUNK:
                names = set(_NAMES(diff.removed[place]))
                if heir := next((each for each in unused if _has_most(each, names)), None):
                    unused.remove(heir)
                    adapted.add(line)
        return adapted

    def _replaces(self, pair: Pair) -> Iterator[Claim]:
        """Yield a claim for each line of the edit that the commit removes, and does not format or move."""
        edit, (_, removed) = pair.edit, self.files[pair.path]
        text, source = removed.lines, edit.added.lines
        if not (removed.own_hashes and edit.added.own_hashes):
            return
        if removed.own_hashes.isdisjoint(edit.added.own_hashes) and not text.resembles(source):
            return
        found = align(text, source, edit.removed.lines)
        sizes = exact_sizes(found, text)
        for line, match in found.items():
            if line not in removed.carried and match.stretch:
                is_adapted = line in self._adapted(pair.path)
                if not is_adapted and len(edit.added.own_hashes) < FEW_LINES:
                    # A line or two can move to any file unnoticed, and would decide a fate alone.
                    names = set(_NAMES(self.commit.files[pair.path].removed[text.places[line]]))
                    is_adapted = any(_has_most(each, names) for each in self._names_added())
                role = Role.ADAPTS if is_adapted else Role.OVERWRITES
                if match.same or role == Role.ADAPTS or sizes[match.block] * 3 >= match.stretch * 2:
                    rank = (match.same, match.stretch, edit.first, edit.turn)
                    yield Claim(rank, edit, role, pair.path, line, match.sources)

    def _is_revert_of(self, pair: Pair) -> bool:
        """Tell whether the commit takes lines back on purpose, rather than replaces or drops them."""
        message, edit = self.commit.message, pair.edit
        if self._says_revert:
            return True
        if "evert" in message:  # a squash lists the messages of its commits
            select = "SELECT id, message FROM commits WHERE id IN (SELECT value FROM json_each(?))"
            for name, said in self.db.execute(select, (json.dumps([event.commit for event in pair.events]),)):
                subject = said.partition("\n")[0]
                if f"reverts commit {name[:7]}" in message or f'Revert "{subject}"' in message:
                    return True
        added, removed = (side.own_hashes for side in self.files[pair.path])
        wrote, deleted = edit.added.own_hashes, edit.removed.own_hashes
        is_undone = len(wrote & removed) + len(deleted & added) >= 0.8 * len(wrote | deleted)
        if is_undone and len(deleted & added) >= max(FEW_LINES, 0.8 * len(deleted)):
            return True  # the earlier text is back
        # A squash of a branch that has a revert need not say so. It changes no line that the revert did not.
        reverts = {event.commit for event in pair.events if event.role in REVERTS}
        in_file = (other for other in self.pairs if other.path == pair.path)
        if not reverts or any(_has_deleted(other, wrote) for other in in_file):
            return False  # if a chat deleted them, the commit holds that chat's work
        if self._repeats(reverts - self._ancestors(), pair.path):
            return True  # even if the lines were formatted after the edit, and so have other hashes
        if not (is_undone or len(wrote & removed) > 0.8 * len(wrote)):
            return False
        holders = {event.commit for event in pair.events if event.role in (Role.WROTE, Role.WROTE_EARLIER)}
        return self._one_adds(reverts - self._ancestors(), added - deleted) and (
            removed <= wrote or self._one_adds(holders, removed - wrote)
        )

    def _repeats(self, reverts: set[str], path: str) -> bool:
        """Tell whether the commit changes a file as one of these reverts did, or is one of them, amended."""
        select = """SELECT changes,
                        NOT live AND (time, digest) = (SELECT time, digest FROM commits WHERE id = ?)
                    FROM commits WHERE id IN (SELECT value FROM json_each(?))"""
        rows = self.db.execute(select, (self.commit.id, json.dumps(sorted(reverts))))
        change = checksum_of_change(*self.files[path])
        return any(is_amended or change in unpack(changes) for changes, is_amended in rows)

    def _one_adds(self, commits: set[str], hashes: set[int]) -> bool:
        select = "SELECT keys FROM commits WHERE id IN (SELECT value FROM json_each(?))"
        rows = self.db.execute(select, (json.dumps(sorted(commits)),))
        return any(hashes.issubset(unpack(keys)) for (keys,) in rows)

    def _undoes(self, pair: Pair, text: Side, side: Side, other: Side, role: Role) -> Iterator[Claim]:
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


def _beside(found: dict[int, Match], lines: set[int]) -> set[int]:
    """Return the blocks that border on one of these lines."""
    return {match.block for line, match in found.items() if line - 1 in lines or line + 1 in lines}


def _has_deleted(pair: Pair, hashes: set[int]) -> bool:
    """Tell whether an edit that no commit holds yet has removed most of these lines."""
    return not pair.events and len(pair.edit.removed.own_hashes & hashes) * 2 > len(hashes)


def _has_most(line: set[bytes], names: set[bytes]) -> bool:
    return len(line & names) * 2 > max(len(names), 2)


def _is_worth_aligning(pair: Pair, text: Lines, source: Lines, role: Role) -> bool:
    """Tell cheaply whether a commit may hold an edit. In a busy file, most share a line or two."""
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
