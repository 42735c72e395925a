"""Matching commits, and linking each to the sessions that account for enough of it."""

import json
from collections import Counter

from gitmem.adapters.git.history import Commit, History
from gitmem.stores.links import intake
from gitmem.stores.links.database import Links, Role, pack
from gitmem.stores.links.matching import Claim, Matched, Matcher

SHARE = 0.2  # of the commit's lines, or of a turn's; less is boilerplate that happens to match
_AMONG = "id IN (SELECT value FROM json_each(?))"
_PRINTED = """
    SELECT session, turn FROM commits AS this JOIN commits AS twin USING (time, message)
    JOIN printed ON prefix BETWEEN substr(twin.id, 1, 7) AND twin.id AND instr(twin.id, prefix) = 1
    WHERE this.id = ?"""


def sessions_of(links: Links, commits: set[str]) -> set[int]:
    """Return the sessions that have a link or a match to any of these commits."""
    select = f"""WITH these AS (SELECT number FROM commits WHERE {_AMONG})
                 SELECT session FROM links WHERE commit_ IN these
                 UNION SELECT session FROM matches JOIN edits ON edits.number = edit WHERE commit_ IN these"""
    return {session for (session,) in links.db.execute(select, (json.dumps(sorted(commits)),))}


def relink(links: Links, history: History, commits: set[str], cut_off: list[str]) -> None:
    """Read and match these commits, parents first. Those on no branch keep the matches that they have."""
    db, listed = links.db, (json.dumps(sorted(commits)),)
    numbers = dict(
        db.execute(f"SELECT id, number FROM commits WHERE live AND {_AMONG} ORDER BY position", listed)
    )
    if not numbers:
        return
    for table in ("matches", "links"):
        db.execute(
            f"DELETE FROM {table} WHERE commit_ IN (SELECT number FROM commits WHERE live AND {_AMONG})",
            listed,
        )
    matcher, any_printed = Matcher(links, history), db.execute("SELECT 1 FROM printed LIMIT 1").fetchone()
    for commit in history.read(list(numbers), cut_off):
        matched = matcher.match(commit, intake.store(links, history, commit))
        printed = db.execute(_PRINTED, (commit.id,)).fetchall() if any_printed else []
        if matched.claims or printed:
            linked = _link(links, numbers[commit.id], matched, printed)
            _store_matches(links, numbers[commit.id], commit, matched, linked)


def _link(links: Links, commit: int, matched: Matched, printed: list[tuple[int, int]]) -> set[int]:
    """Store the commit's links, and return their sessions."""
    by_turn = Counter(
        (claim.edit.session, claim.edit.turn, claim.side)
        for claim in matched.claims
        if claim.role in (Role.WROTE, Role.CARRIED, Role.DELETED)
        and matched.lines_of(claim).telling[claim.line]
    )
    sizes = {
        "+": sum(sum(added.lines.telling) for added, _ in matched.files.values()),
        "-": sum(len(removed.own()) for _, removed in matched.files.values()),
    }
    linked, by_session = {session for session, _ in printed}, Counter[tuple[int, str]]()
    for (session, turn, side), lines in by_turn.items():
        select = "SELECT added, removed FROM turns WHERE session = ? AND turn = ?"
        added, removed = links.db.execute(select, (session, turn)).fetchone()
        # Whoever replaces a line removes the same one, so a removal says little unless it is the main work.
        if side == "+" or removed > 2 * added or (session, turn, "+") in by_turn:
            by_session[session, side] += lines
            of_turn, of_commit = (added, sizes["+"]) if side == "+" else (removed, sum(sizes.values()))
            is_replaced = side == "-" and sizes["+"] >= sizes["-"] and lines < 0.8 * removed
            if not is_replaced and (
                lines >= SHARE * of_turn or by_session[session, side] >= SHARE * of_commit
            ):
                linked.add(session)
    by_weight = sorted(by_turn, key=lambda key: (key[2] == "+", by_turn[key]))
    main_turn = dict([*printed, *((session, turn) for session, turn, _ in by_weight)])
    rows = ((session, commit, main_turn[session], by_session[session, "+"]) for session in linked)
    links.db.executemany("INSERT INTO links VALUES (?, ?, ?, ?)", rows)
    return linked


def _store_matches(links: Links, number: int, commit: Commit, matched: Matched, linked: set[int]) -> None:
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
