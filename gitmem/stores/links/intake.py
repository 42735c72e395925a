"""Taking new commits and changed sessions into the links database."""

import json
import re
from array import array
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from gitmem.adapters.git.history import History
from gitmem.base.errors import GitError
from gitmem.base.sanitize import sanitize
from gitmem.base.text import checksum
from gitmem.stores.links.database import Links
from gitmem.stores.links.line_hashes import hash_content, line_keys
from gitmem.stores.links.work import Work

# A commit can hold a turn's lines from just before its first edit (clocks differ) to two weeks after.
EARLY, LATE = 5 * 60, 14 * 86400
MESSAGE_CHARS = 2000
_REVERTS = r"This reverts commit ([0-9a-f]{7,64})(?:.*, reversing\s+changes made to ([0-9a-f]{7,64}))?"
_PER_SESSION = ("turns", "lines", "net", "printed", "matches", "links", "fates")


def pack(numbers: Iterable[int]) -> bytes:
    return array("q", sorted(numbers)).tobytes()


def is_traceable(path: str) -> bool:
    """Return whether a path is valid UTF-8, as SQLite needs, and is on one line, as git needs."""
    return not re.search("[\n\ud800-\udfff]", path)


def unpack(blob: bytes) -> "array[int]":
    return array("q", blob)


def take_sessions(links: Links, works: Iterable[Work]) -> set[int]:
    """Store the sessions' work, and return the commits whose links may have changed."""
    db, affected = links.db, set[int]()
    keys: set[int] = set()
    times: list[float] = []
    for work in works:
        state = checksum(repr(work)) if work.edits or work.printed else None
        row = db.execute("SELECT number, checksum FROM sessions WHERE key = ?", (work.key,)).fetchone()
        number, known = row or (None, None)
        if state == known:
            continue
        for table in ("matches", "links"):
            rows = db.execute(f"SELECT commit_ FROM {table} WHERE session = ?", (number,))
            affected.update(commit for (commit,) in rows)
        db.execute("DELETE FROM sessions WHERE number = ?", (number,))
        for table in _PER_SESSION:
            db.execute(f"DELETE FROM {table} WHERE session = ?", (number,))
        if state:
            keys |= _add_session(links, work, state)
            times += [when for edit in work.edits for when in (edit.first, edit.last)]
            for _, prefix in work.printed:
                affected.update(same_commits(links, prefix))
    if times:
        window = "SELECT number, keys FROM commits WHERE time BETWEEN ? AND ?"
        rows = db.execute(window, (min(times) - EARLY, max(times) + LATE))
        affected.update(number for number, blob in rows if not keys.isdisjoint(unpack(blob)))
    return affected


def same_commits(links: Links, prefix: str) -> list[int]:
    """Return the commit with this id prefix, and those that amend, rebase and cherry-pick made of it."""
    twins = """SELECT twin.number FROM commits JOIN commits AS twin USING (time, message)
               WHERE commits.id BETWEEN ?1 AND ?1 || 'g'"""
    return [row[0] for row in links.db.execute(twins, (prefix,))]


def _add_session(links: Links, work: Work, state: str) -> set[int]:
    db = links.db
    insert = "INSERT INTO sessions VALUES (NULL, ?, ?, ?)"
    number = db.execute(insert, (work.key, state, work.began)).lastrowid
    keys: set[int] = set()
    sizes: dict[int, int] = {}
    net: dict[str, set[int]] = {}
    for edit in work.edits:
        added = line_keys(edit.file, edit.added)
        keys |= added
        sizes[edit.turn] = sizes.get(edit.turn, 0) + len(added)
        rows = ((key, number, edit.turn, edit.first, edit.last) for key in added)
        db.executemany("INSERT OR IGNORE INTO lines VALUES (?, ?, ?, ?, ?)", rows)
        lines = net.setdefault(edit.path, set())
        lines.difference_update(edit.removed)
        lines.update(edit.added)
    db.executemany("INSERT INTO turns VALUES (?, ?, ?)", ((number, *size) for size in sizes.items()))
    net_rows = ((number, path, pack(hashes)) for path, hashes in net.items() if path and hashes)
    db.executemany("INSERT INTO net VALUES (?, ?, ?)", net_rows)
    db.executemany("INSERT INTO printed VALUES (?, ?, ?)", ((number, *pair) for pair in work.printed))
    return keys


def _reverted_by(history: History, message: str) -> Iterator[str]:
    """Yield the full id of each commit that a message reverts, and of all that a reverted merge brought."""
    for target, mainline in re.findall(_REVERTS, message):
        yield target if len(target) >= 40 else history.commit_of(target)
        if mainline:
            with suppress(GitError):  # the merge is not in this clone
                yield from history.commits([target], [mainline])


def _store(links: Links, history: History, names: list[str], cut_off: list[str], live: bool) -> set[int]:
    db, numbers = links.db, set()
    insert = """INSERT INTO commits VALUES (NULL, ?, ?, ?, ?, ?)
                ON CONFLICT (id) DO UPDATE SET keys = excluded.keys"""
    for commit in history.read(names, cut_off):
        keys: set[int] = set()
        for path, lines in commit.added.items():
            keys |= line_keys(checksum(path), hash_content(b"".join(lines)))
        message = sanitize(commit.message)[:MESSAGE_CHARS]
        db.execute(insert, (commit.id, commit.when, message, live, pack(keys)))
        numbers.add(db.execute("SELECT number FROM commits WHERE id = ?", (commit.id,)).fetchone()[0])
        if commit.whole:
            db.execute("DELETE FROM unread WHERE id = ?", (commit.id,))
        else:
            db.execute("REPLACE INTO unread VALUES (?)", (commit.id,))
        for target in _reverted_by(history, commit.message):
            db.execute("INSERT OR IGNORE INTO reverts VALUES (?, ?)", (target, commit.id))
        for pair in commit.renames:
            if all(map(is_traceable, pair)):
                db.execute("INSERT OR IGNORE INTO renames VALUES (?, ?)", pair)
    return numbers


def take_printed(links: Links, history: History, keys: list[str], cut_off: list[str]) -> set[int]:
    """Store these sessions' commits that were amended or rebased before being read. Return every version."""
    select = """SELECT prefix FROM printed JOIN sessions ON sessions.number = session
                WHERE key IN (SELECT value FROM json_each(?))
                AND NOT EXISTS (SELECT 1 FROM commits WHERE id BETWEEN prefix AND prefix || 'g')"""
    names = sorted(history.existing([row[0] for row in links.db.execute(select, (json.dumps(keys),))]))
    _store(links, history, names, cut_off, live=False)
    return {number for name in names for number in same_commits(links, name)}


def take_unread(links: Links, history: History, wanted: Collection[str], cut_off: list[str]) -> set[int]:
    """Read the unread commits among `wanted` again, as their files may have been fetched since."""
    return _store(links, history, [name for name in links.unread() if name in wanted], cut_off, live=True)


def take_commits(links: Links, history: History, tips: set[str], cut_off: list[str]) -> set[int]:
    """Read the branches as far back as the oldest session, and return the commits that came or went."""
    db = links.db
    (began,) = db.execute("SELECT min(began) FROM sessions").fetchone()
    if began is None:
        return set()
    old_tips, old_since, old_cut_off = json.loads(links.get("scanned") or "[[], null, []]")
    since = min(began - EARLY, old_since or began)
    same_depth = (since, cut_off) == (old_since, old_cut_off)
    if same_depth and tips == set(old_tips):
        return set()
    try:
        if not same_depth:
            raise GitError("older commits are needed too")
        came, went = history.commits(tips, old_tips, since), history.commits(old_tips, tips)
    except GitError:  # git also fails here if an old tip has been pruned
        came = history.commits(tips, (), since)
        went = list({row[0] for row in db.execute("SELECT id FROM commits WHERE live")} - set(came))
    changed, unread = set(), []
    for names, live in ((went, False), (came, True)):
        for name in names:
            row = db.execute("SELECT number, live FROM commits WHERE id = ?", (name,)).fetchone()
            number, was_live = row or (0, live)
            if row is None and live:
                unread.append(name)
            elif was_live != live:
                db.execute("UPDATE commits SET live = ? WHERE number = ?", (live, number))
                changed.add(number)
    changed |= take_unread(links, history, set(old_cut_off) - set(cut_off), cut_off)
    changed |= _store(links, history, unread, cut_off, live=True)
    links.set("scanned", json.dumps([sorted(tips), since, cut_off]))
    return changed
