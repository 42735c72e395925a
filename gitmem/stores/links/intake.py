"""Taking commits into the links database, and finding those that have to be matched again."""

import json
import re
import zlib
from array import array
from collections.abc import Collection, Iterator
from contextlib import suppress

from gitmem.adapters.git.history import Commit, History
from gitmem.base.errors import GitError
from gitmem.base.sanitize import sanitize
from gitmem.base.text import checksum
from gitmem.stores.links.database import Links, is_traceable, unpack
from gitmem.stores.links.edits import Intake, file_key
from gitmem.stores.links.line_hashes import hash_every_line

EARLY = 5 * 60  # a commit may seem older than the edit that it holds, as clocks differ
MESSAGE_CHARS = 2000
_FOREIGN = "foreign tips"
_REVERTS = r"This reverts commit ([0-9a-f]{7,64})(?:.*, reversing\s+changes made to ([0-9a-f]{7,64}))?"


def _reverted_by(history: History, message: str) -> Iterator[str]:
    """Yield the full id of each commit that a message reverts, and of all that a reverted merge brought."""
    for target, mainline in re.findall(_REVERTS, message):
        yield target if len(target) >= 40 else history.commit_of(target)
        if mainline:
            with suppress(GitError):  # the merge is not in this clone
                yield from history.commits([target], [mainline])


def store(links: Links, history: History, number: int, commit: Commit) -> dict[str, list[int]]:
    """Record what a listed commit says and touches. Return the hashes of the lines that it adds, by file."""
    db = links.db
    added = {path: hash_every_line(diff.added) for path, diff in commit.files.items()}
    paths = [*commit.files, *[old for old, _ in commit.renames]]
    keys = array("q", map(file_key, paths))
    for hashes in added.values():
        keys.fromlist(hashes)
    digest = zlib.crc32(commit.message.encode(errors="replace"))
    update = "UPDATE commits SET time = ?, committed = ?, digest = ?, keys = ? WHERE number = ?"
    db.execute(update, (commit.when, commit.committed, digest, keys.tobytes(), number))
    if not commit.whole:
        db.execute("REPLACE INTO unread VALUES (?)", (commit.id,))
    for target in _reverted_by(history, commit.message) if "This reverts" in commit.message else ():
        db.execute("INSERT OR IGNORE INTO reverts VALUES (?, ?)", (target, commit.id))
    for pair in commit.renames:
        if all(map(is_traceable, pair)):
            db.execute("INSERT OR IGNORE INTO renames VALUES (?, ?)", pair)
    return added


def store_message(links: Links, commit: Commit) -> None:
    message = sanitize(commit.message)[:MESSAGE_CHARS]
    links.db.execute("UPDATE commits SET message = ? WHERE id = ?", (message, commit.id))


def concerned_by(links: Links, intake: Intake) -> set[str]:
    """Return the commits that may hold lines of the turns just taken in, or that were matched to them."""
    select = "SELECT id, keys FROM commits WHERE max(time, committed) >= ?"
    rows = links.db.execute(select, (intake.since - EARLY,)) if intake.keys else ()
    return intake.commits | {name for name, keys in rows if not intake.keys.isdisjoint(unpack(keys))}


def take_printed(links: Links, history: History, prefixes: set[str], cut_off: list[str]) -> set[str]:
    """Return the commits with these id prefixes, and their amended, rebased and cherry-picked versions."""
    db, with_prefix = links.db, "commits.id BETWEEN ?1 AND ?1 || 'g'"
    known = f"SELECT 1 FROM commits WHERE {with_prefix}"
    # Such a commit is on no branch if it was amended or rebased before any linking.
    lost = sorted(history.existing([each for each in prefixes if not db.execute(known, (each,)).fetchone()]))
    _list(links, lost, live=False)
    for commit in history.read(lost, cut_off):
        (number,) = db.execute("SELECT number FROM commits WHERE id = ?", (commit.id,)).fetchone()
        store(links, history, number, commit)
    twins = f"SELECT twin.id FROM commits JOIN commits AS twin USING (time, digest) WHERE {with_prefix}"
    return {name for prefix in prefixes for (name,) in db.execute(twins, (prefix,))}


def _list(links: Links, names: list[str], live: bool) -> None:
    """Enter commits, which are given parents first, after all that are known."""
    (last,) = links.db.execute("SELECT coalesce(max(position), 0) FROM commits").fetchone()
    upsert = """INSERT INTO commits (id, position, live) VALUES (?1, ?2, ?3)
                ON CONFLICT (id) DO UPDATE SET position = ?2, live = ?3"""
    links.db.executemany(upsert, ((name, position, live) for position, name in enumerate(names, last + 1)))


def _foreign(links: Links, history: History, tips: set[str], heads: set[str]) -> set[str]:
    """Return the tips that share no history with any HEAD, and have no file that a chat edited.

    Such a branch holds a built site or a tool's transcripts, which are large and quote the project's lines.
    """
    (last_edit,) = links.db.execute("SELECT max(number) FROM edits").fetchone()
    question = checksum(repr((sorted(tips), sorted(heads), last_edit)))
    asked, *found = (links.get(_FOREIGN) or "-").split()
    if asked != question:
        if found := list(history.unrelated(tips, heads)):
            edited = {file for (file,) in links.db.execute("SELECT DISTINCT file FROM edits")}
            found = [tip for tip in found if edited.isdisjoint(map(checksum, history.paths_at(tip)))]
        links.set(_FOREIGN, " ".join([question, *found]))
    return set(found)


def _tips_to_read(
    links: Links, history: History, heads: set[str], read_before: set[str], is_shallow: bool
) -> set[str]:
    tips = history.branch_tips() | heads
    new = history.existing(sorted(tips - heads - read_before))  # a broken ref names no commit
    if new and not is_shallow:  # in a shallow clone, any two branches may seem to share nothing
        new -= _foreign(links, history, new, heads)
    return heads | (tips & read_before) | new


def take_commits(
    links: Links, history: History, heads: set[str], cut_off: list[str]
) -> tuple[set[str], set[str]]:
    """List the branches as far back as the oldest session. Return the commits that came and that went."""
    db = links.db
    (began,) = db.execute("SELECT min(began) FROM sessions").fetchone()
    if began is None:
        return set(), set()
    old_tips, old_since, old_cut_off = json.loads(links.get("scanned") or "[[], null, []]")
    tips = _tips_to_read(links, history, heads, set(old_tips), is_shallow=bool(cut_off))
    since = min(began - EARLY, old_since or began)
    same_depth = (since, cut_off) == (old_since, old_cut_off)
    if same_depth and tips == set(old_tips):
        return set(), set()
    try:
        if not same_depth:
            raise GitError("older commits are needed too")
        listed = history.commits(tips, old_tips, since)
        came, went = set(listed), set(history.commits(old_tips, tips))
    except GitError:  # git also fails here if an old tip has been pruned
        listed = history.commits(tips, (), since)
        live = {name for (name,) in db.execute("SELECT id FROM commits WHERE live")}
        came, went = set(listed) - live, live - set(listed)
    db.executemany("UPDATE commits SET live = 0 WHERE id = ?", ((name,) for name in went))
    _list(links, listed, live=True)
    links.set("scanned", json.dumps([sorted(tips), since, cut_off]))
    return came | unread_among(links, set(old_cut_off) - set(cut_off)), went


def unread_among(links: Links, wanted: Collection[str]) -> set[str]:
    """Return the commits that are worth reading again, as their files may have been fetched since."""
    return set(links.unread()).intersection(wanted) if wanted else set()
