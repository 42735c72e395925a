"""Matching commits, and linking each to the sessions that account for enough of it."""

import json
from collections import Counter

from gitmem.adapters.git.history import Commit, History
from gitmem.stores.links import intake
from gitmem.stores.links.alignment import FEW_LINES
from gitmem.stores.links.contest import MANY_LINES, REVERTS, Claim
from gitmem.stores.links.corrections import corrected_by
from gitmem.stores.links.database import Links, Role, pack
from gitmem.stores.links.edits import checksum_of_change
from gitmem.stores.links.matching import Matched, Matcher

SHARE = 0.2  # of the commit's lines, or of a turn's; less is boilerplate that happens to match
_LINKING = (Role.WROTE, Role.WROTE_EARLIER, Role.DELETED, Role.CARRIED)  # the weightiest first
_AMONG = "id IN (SELECT value FROM json_each(?))"
_PRINTED = """
    SELECT session, turn FROM commits AS this JOIN commits AS twin USING (time, digest)
    JOIN printed ON prefix BETWEEN substr(twin.id, 1, 7) AND twin.id AND instr(twin.id, prefix) = 1
    WHERE this.id = ?"""


def sessions_of(links: Links, commits: set[str]) -> set[int]:
    """Return the sessions that have a link or a match to any of these commits."""
    select = f"""WITH these AS (SELECT number FROM commits WHERE {_AMONG})
                 SELECT session FROM links WHERE commit_ IN these
                 UNION SELECT session FROM matches JOIN edits ON edits.number = edit WHERE commit_ IN these"""
    return {session for (session,) in links.db.execute(select, (json.dumps(sorted(commits)),))}


def relink(links: Links, history: History, commits: set[str], cut_off: list[str]) -> set[int]:
    """Match these commits, and any that turn out to be originals. Return the sessions that this concerns."""
    sessions = set[int]()
    while commits:
        originals = _match(links, history, commits, cut_off, sessions)
        insert = "INSERT OR IGNORE INTO originals VALUES (?, ?)"
        commits = {name for edit, name in originals if links.db.execute(insert, (edit, name)).rowcount}
    return sessions


def _match(
    links: Links, history: History, commits: set[str], cut_off: list[str], sessions: set[int]
) -> set[tuple[int, str]]:
    """Read and match these commits, parents first. Those on no branch keep the matches that they have.

    Add the sessions that they concern, or did, to `sessions`.
    """
    originals = set[tuple[int, str]]()
    db, select = links.db, f"SELECT id, number, live, time FROM commits WHERE {_AMONG} ORDER BY position"
    rows = db.execute(select, (json.dumps(sorted(commits)),)).fetchall()
    sessions |= sessions_of(links, {name for name, _, _, when in rows if when is not None})
    numbers = {name: number for name, number, live, _ in rows if live}
    if not numbers:
        return originals
    read_before = [name for name, _, live, when in rows if live and when is not None]
    for table in ("matches", "links"):
        db.executemany(f"DELETE FROM {table} WHERE commit_ = ?", ((numbers[name],) for name in read_before))
    db.executemany("DELETE FROM unread WHERE id = ?", zip(read_before))
    matcher, concerned = Matcher(links, history, numbers), set[str]()
    any_printed = db.execute("SELECT 1 FROM printed LIMIT 1").fetchone()
    for commit in history.read(list(numbers), cut_off):
        matched = matcher.match(commit, intake.store(links, history, numbers[commit.id], commit))
        printed = db.execute(_PRINTED, (commit.id,)).fetchall() if any_printed else []
        originals |= matched.originals
        if matched.claims or printed:
            intake.store_message(links, commit)
            linked = _link(links, numbers[commit.id], matched, printed)
            if not linked and (correction := corrected_by(links, commit, matched)):
                db.execute("INSERT INTO links VALUES (?2, ?1, ?3, 0, ?4)", (numbers[commit.id], *correction))
            _store_matches(links, numbers[commit.id], commit, matched, linked)
            concerned.add(commit.id)
    sessions |= sessions_of(links, concerned)
    return originals


def _is_enough(lines: Counter[Role], added: int, removed: int, adds: int, removes: int) -> bool:
    """Tell whether a turn's lines in a commit are more than chance.

    The turn itself `added` and `removed` so many lines, and the commit `adds` and `removes` so many.
    """
    wrote, deleted, carried = lines[Role.WROTE], lines[Role.DELETED], lines[Role.CARRIED]
    if wrote and wrote >= SHARE * added:
        return True
    if carried and (carried >= max(SHARE * adds, min(FEW_LINES, adds)) or carried >= max(MANY_LINES, added)):
        return True
    if lines[Role.WROTE_EARLIER] > adds / 2:  # the commit brings the work back
        return True
    # Whoever replaces a line removes the same one, so a removal counts only if it was the turn's main work.
    is_most = deleted >= 0.8 * removed or (removes > adds and deleted >= SHARE * removed)
    return bool(deleted) and removed > 2 * added and is_most


def _link(links: Links, commit: int, matched: Matched, printed: list[tuple[int, int]]) -> set[int]:
    """Store the commit's links, and return their sessions."""
    by_turn: dict[tuple[int, int], Counter[Role]] = {}
    for claim in matched.claims:
        is_short = claim.role == Role.WROTE and not claim.edit.added.own_hashes
        if is_short or matched.lines_of(claim).telling[claim.line]:
            by_turn.setdefault((claim.edit.session, claim.edit.turn), Counter())[claim.role] += 1
    adds = sum(sum(added.lines.telling) for added, _ in matched.files.values())
    removes = sum(len(removed.own()) for _, removed in matched.files.values())
    linked, totals = {session for session, _ in printed}, dict[int, Counter[Role]]()
    for (session, turn), lines in by_turn.items():
        totals.setdefault(session, Counter()).update(lines)
        select = "SELECT added, removed FROM turns WHERE session = ? AND turn = ?"
        added, removed = links.db.execute(select, (session, turn)).fetchone()
        if _is_enough(lines, added, removed, adds, removes) or totals[session][Role.WROTE] >= max(
            SHARE * adds, 1
        ):
            linked.add(session)
    by_weight = sorted(by_turn, key=lambda turn: [by_turn[turn][role] for role in _LINKING])
    main_turn = dict([*printed, *(turn for turn in by_weight if any(map(by_turn[turn].get, _LINKING)))])
    for session in linked:
        lines = totals.get(session, Counter())
        row = (session, commit, main_turn[session], lines[Role.WROTE] + lines[Role.CARRIED])
        links.db.execute("INSERT INTO links VALUES (?, ?, ?, ?, 0)", row)
    return linked


def _store_matches(links: Links, number: int, commit: Commit, matched: Matched, linked: set[int]) -> None:
    links.db.executemany("INSERT OR IGNORE INTO prints VALUES (?, ?)", matched.new_forms())
    if reverted := {claim.path for claim in matched.claims if claim.role in REVERTS}:
        changes = pack(checksum_of_change(*matched.files[path]) for path in reverted)
        links.db.execute("UPDATE commits SET changes = ? WHERE number = ?", (changes, number))
    groups: dict[tuple[int, Role, str], list[Claim]] = {}
    for claim in matched.claims:
        if claim.edit.session in linked or claim.role not in (Role.WROTE, Role.CARRIED, Role.DELETED):
            groups.setdefault((claim.edit.number, claim.role, claim.path), []).append(claim)
    for (edit, role, path), claims in groups.items():
        numbers, places = commit.files[path].numbers(claims[0].side), matched.lines_of(claims[0]).places
        lines = pack(numbers[places[claim.line]] for claim in claims)
        sources = pack({source for claim in claims for source in claim.sources})
        links.db.execute(
            "INSERT INTO matches VALUES (?, ?, ?, ?, ?, ?)", (number, edit, role, path, lines, sources)
        )
