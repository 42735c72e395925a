"""Pitfalls: commands that failed the same way in several chats, each with what worked instead."""

from collections import Counter

from gitmem.base.fast_start import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from sqlite3 import Connection

ID_PREFIX = "pitfall."
FEWEST_CHATS = 2
_RECURRING = f"SELECT id FROM failures GROUP BY id HAVING count(DISTINCT document) >= {FEWEST_CHATS}"
ALIKE = 0.4  # the share of their words that a command and its changed form have in common
DORMANT_SECONDS = 180 * 86400  # without a repeat for this long before the latest session, a pitfall goes
_MISUSE = 1  # errors.Trouble, which the start hook does without
_LATEST = 30  # the occurrences that are compared


class Occurrence:
    """One failure, as the table `failures` holds it."""

    def __init__(
        self, session: str, key: str, document: int, turn: int, when: float, command: str, error: str,
        program: str, setting: str, mistake: str, fix: str, likeness: float, prepares: bool,
    ) -> None:  # fmt: skip
        self.session, self.key, self.document, self.turn, self.when = session, key, document, turn, when
        self.command, self.error, self.fix = command, error, fix
        self.likeness, self.prepares = likeness, prepares
        self.program, self.setting, self.mistake = program, setting, mistake.split("\n")


class Pitfall:
    def __init__(self, name: str, chats: int, latest: Occurrence, example: Occurrence) -> None:
        self.id, self.chats, self.latest = name, chats, latest
        self.example = example  # the occurrence that shows the way past best


def repeats(mistake: list[str], words: list[str]) -> bool:
    """Tell whether a command has the mistake's options, and starts with its other words."""
    ours, theirs = ([word for word in listed if word[:1] != "-"] for listed in (mistake, words))
    return theirs[: len(ours)] == ours and set(mistake) <= set(words)


def _fix_is_broken(db: "Connection", occurrence: Occurrence) -> bool:
    """Tell whether what worked has since been refused as a misuse, and has not worked after that."""
    select = """SELECT time, program, setting FROM failures WHERE command = ? AND time > ? AND trouble = ?
                ORDER BY time DESC"""
    if not (refused := db.execute(select, (occurrence.fix, occurrence.when, _MISUSE)).fetchone()):
        return False
    select = """SELECT 1 FROM successes WHERE time > ? AND program = ? AND setting = ?
                AND trim(setting || ' ' || replace(words, char(10), ' ')) = ?"""
    return not db.execute(select, (*refused, occurrence.fix)).fetchone()


def _way(occurrence: Occurrence) -> tuple[str, ...]:
    """Return what two fixes share if they are the same way. For one in doubt, that is every word."""
    words = occurrence.fix.split()
    is_sure = occurrence.likeness >= ALIKE or words[:2] != occurrence.command.split()[:2]
    return tuple(words[:2] if is_sure else words)


def way_past(db: "Connection", name: str, but_not_in: str = "") -> Pitfall | None:
    """Return how chats got past the error with this id, even if only one did."""
    select = """SELECT documents.id, key, document, turn, failures.time, command, error, program, setting,
                    mistake, fix, likeness, prepares
                FROM failures JOIN documents ON number = document WHERE failures.id = ? AND key != ?
                ORDER BY failures.time DESC LIMIT ?"""
    found = [Occurrence(*row) for row in db.execute(select, (name, but_not_in, _LATEST))]
    votes = Counter(way for way, _ in {(_way(each), each.key) for each in found if each.fix})
    # An unlike command may have followed by chance, unless another chat chose it too.
    fixed = [each for each in found if votes[_way(each)] > (each.likeness < ALIKE and not each.prepares)]
    # The usual way comes first. Its clearest example is short, and changes least.
    fixed.sort(key=lambda each: (-votes[_way(each)], len(each.command + each.fix) / 1000 - each.likeness))
    if not (example := next((each for each in fixed if not _fix_is_broken(db, each)), None)):
        return None
    count = "SELECT count(DISTINCT document) FROM failures WHERE id = ?"
    return Pitfall(name, db.execute(count, (name,)).fetchone()[0], found[0], example)


def _works_now(db: "Connection", pitfall: Pitfall) -> bool:
    last = pitfall.latest
    # A `cd` or an `export` can last for the rest of its chat.
    prepared = last.document if "&&" in last.fix else 0
    select = """SELECT words FROM successes WHERE program = ? AND setting = ? AND time > ? AND document != ?
                AND instr(words, ?)"""
    later = db.execute(select, (last.program, last.setting, last.when, prepared, max(last.mistake, key=len)))
    repeated = [words for (listed,) in later if repeats(last.mistake, words := listed.split("\n"))]
    if repeats(last.mistake, pitfall.example.fix.split()):
        # The fix only adds to the command, so a success with any addition proves nothing.
        return any(set(" ".join(words).split()) <= set(last.command.split()) for words in repeated)
    return bool(repeated)


def may_have_pitfalls(db: "Connection") -> bool:
    return bool(db.execute(f"{_RECURRING} LIMIT 1").fetchone())


def recurring_texts(db: "Connection") -> list[tuple[str, str]]:
    """Return the id of each failure that may be a pitfall, with the commands and errors that it has had."""
    select = f"""SELECT id, group_concat(DISTINCT command || ' ' || error || ' ' || fix || ' ') FROM failures
                 WHERE id IN ({_RECURRING}) GROUP BY id"""
    return db.execute(select).fetchall()


def pitfalls(db: "Connection", is_left_out: "Callable[[str], bool]") -> "Iterator[Pitfall]":
    """Yield those that still hold, the most frequent first."""
    select = f"""{_RECURRING} AND max(time) > (SELECT max(time) FROM documents) - ?
                 ORDER BY count(DISTINCT document) DESC, max(time) DESC"""
    for (name,) in db.execute(select, (DORMANT_SECONDS,)).fetchall():
        pitfall = None if is_left_out(name) else way_past(db, name)
        if pitfall and not pitfall.example.prepares and not _works_now(db, pitfall):
            yield pitfall


def known_ids(db: "Connection", prefix: str) -> list[str]:
    return [
        row[0] for row in db.execute("SELECT DISTINCT id FROM failures WHERE instr(id, ?) = 1", (prefix,))
    ]


def lines_behind(db: "Connection", name: str) -> dict[str, set[str]]:
    """Return, by session, the listed commands from which a pitfall was learned."""
    found: dict[str, set[str]] = {}
    select = (
        "SELECT key, line, fix_line FROM failures JOIN documents ON number = document WHERE failures.id = ?"
    )
    for key, *lines in db.execute(select, (name,)):
        found.setdefault(key, set()).update(filter(None, lines))
    return found
