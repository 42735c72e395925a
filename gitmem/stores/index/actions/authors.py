"""Which turn wrote which lines of a file, by their hashes alone. A tool hook asks, so this imports little."""

from gitmem.base.fast_start import TYPE_CHECKING
from gitmem.base.text import checksum

if TYPE_CHECKING:
    from collections.abc import Iterable
    from sqlite3 import Connection

SMALL_EDIT = 12  # lines, in one file. In a turn that wrote no more, every reason is about them
# Of a file that is edited very often, only the latest edits are read.
MOST_EDITS, MOST_LINES = 300, 20_000


class PastEdit:
    """What one turn added to one file."""

    def __init__(
        self, session: str, key: str, home: str, turn: int, when: float, branch: str, files: int,
        reasons: str, hashes: str,
    ) -> None:  # fmt: skip
        self.session, self.key, self.home, self.turn, self.when = session, key, home, turn, when
        self.branch, self.reasons = branch, reasons
        self.files = files  # how many the turn edited in all
        self.hashes = set(hashes.split())


def edits_of(db: "Connection", names: "Iterable[str]") -> list[PastEdit]:
    """Return the edits of a file under any of its names, newest first."""
    select = """SELECT id, key, home, turn, edits.time, actions.branch, files, reasons, hashes
                FROM edits JOIN actions USING (document, turn) JOIN documents ON number = document
                WHERE file = ? ORDER BY edits.time DESC LIMIT ?"""
    found, room = [], MOST_LINES
    for name in names:
        for row in db.execute(select, (checksum(name), MOST_EDITS)):
            found.append(PastEdit(*row))
            if (room := room - len(found[-1].hashes)) < 0:
                break
    return sorted(found, key=lambda edit: -edit.when)


def authors_of(lines: dict[str, str], edits: list[PastEdit]) -> dict[PastEdit, list[str]]:
    """Give each of the lines, which are keyed by their hashes, to the latest edit that added it."""
    found, left = {}, set(lines)
    for edit in edits:
        if own := left & edit.hashes:
            found[edit] = [lines[each] for each in sorted(own)]
            left -= own
    return found


def latest_activity(db: "Connection") -> float:
    return float(db.execute("SELECT max(time) FROM documents").fetchone()[0] or 0)
