"""Deciding which sessions a commit came from, by its lines alone."""

import json
from collections import Counter
from functools import cache

from gitmem.adapters.git.history import History
from gitmem.stores.links.database import Links
from gitmem.stores.links.intake import EARLY, LATE, unpack

SHARE = 0.2  # of the commit's lines, or of a turn's; less is boilerplate that happens to match

_CANDIDATES = f"""
    SELECT key, session, turn FROM lines
    WHERE key IN (SELECT value FROM json_each(?1)) AND ?2 BETWEEN first - {EARLY} AND last + {LATE}
    ORDER BY first, turn"""
_EARLIER = """
    SELECT id FROM matches JOIN commits ON number = commit_
    WHERE session = ? AND key = ? AND turn = ? AND live"""
_PRINTED = """
    SELECT session, turn FROM commits JOIN printed ON prefix BETWEEN substr(id, 1, 7) AND id
    WHERE time = ? AND message = ? AND instr(id, prefix) = 1"""


def relink(links: Links, history: History, commits: set[int]) -> set[int]:
    """Compute these commits' links, oldest first, and return the sessions that are or were linked to them."""
    db, touched = links.db, set[int]()
    is_ancestor = cache(history.is_ancestor)
    listed = (json.dumps(sorted(commits)),)
    among = "IN (SELECT value FROM json_each(?))"
    for table in ("matches", "links"):
        rows = db.execute(f"SELECT session FROM {table} WHERE commit_ {among}", listed)
        touched.update(session for (session,) in rows)
        db.execute(f"DELETE FROM {table} WHERE commit_ {among}", listed)
    any_printed = db.execute("SELECT 1 FROM printed LIMIT 1").fetchone()
    select = f"""SELECT number, id, time, message, keys FROM commits WHERE live AND number {among}
                 ORDER BY time, number"""
    for number, name, when, message, blob in db.execute(select, listed):
        keys = unpack(blob)
        # Where turns compete for a line, the latest wins.
        winners = {key: turn for key, *turn in db.execute(_CANDIDATES, (json.dumps(keys.tolist()), when))}
        # A line does not count again in the descendants of a commit that has it. It does count in a
        # squash or a cherry-pick of that commit.
        matches = [
            (number, key, session, turn)
            for key, (session, turn) in winners.items()
            if not any(is_ancestor(row[0], name) for row in db.execute(_EARLIER, (session, key, turn)))
        ]
        printed = db.execute(_PRINTED, (when, message)).fetchall() if any_printed else []
        if matches or printed:
            db.executemany("INSERT INTO matches VALUES (?, ?, ?, ?)", matches)
            by_turn = Counter((session, turn) for _, _, session, turn in matches)
            _link(links, number, len(keys), by_turn, printed)
            touched.update(session for session, _ in [*by_turn, *printed])
    return touched


def _link(
    links: Links, commit: int, size: int, by_turn: Counter[tuple[int, int]], printed: list[tuple[int, int]]
) -> None:
    by_session: Counter[int] = Counter()
    for (session, _), lines in by_turn.items():
        by_session[session] += lines
    linked = {session for session, _ in printed}
    linked |= {session for session, lines in by_session.items() if lines >= SHARE * size}
    for (session, turn), lines in by_turn.items():
        select = "SELECT size FROM turns WHERE session = ? AND turn = ?"
        (written,) = links.db.execute(select, (session, turn)).fetchone()
        if lines >= SHARE * written:
            linked.add(session)
    main_turn = dict([*printed, *(turn for turn, _ in reversed(by_turn.most_common()))])
    rows = ((session, commit, main_turn[session], by_session[session]) for session in linked)
    links.db.executemany("INSERT INTO links VALUES (?, ?, ?, ?)", rows)
