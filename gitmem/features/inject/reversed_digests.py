"""An entry of Recent Sessions starts with the later words that take its decision back, if there are any."""

from contextlib import suppress

from gitmem.base import layout
from gitmem.base.errors import BusyError
from gitmem.base.records import Entry, Hit
from gitmem.base.settings import INJECT_TEAM
from gitmem.base.text import checksum, clip
from gitmem.base.workspace import Workspace
from gitmem.stores.index.database import BLOCK_BITS, storable
from gitmem.stores.index.index import Index
from gitmem.stores.reconcile.unchanged import is_unchanged

_QUOTED = 160


class Reversals:
    """Reading a session for what it decided is slow. So the index notes how far each was found to stand."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.hidden_kind = workspace, "" if workspace.settings[INJECT_TEAM] else "team"
        self._standing: dict[str, str] = {}  # by flag: the session's stamp, and the last stance then

    def put_before(self, index: Index, entry: Entry) -> Entry:
        here, stamp = self.workspace.worktree.name, index.stamp_of(entry)
        flag = f"standing {checksum(f'{entry.id} {here} {self.hidden_kind}')}"
        noted, _, last = (index.get(flag) or "").rpartition(" ")
        if not _may_be_reversed(index, entry, after=int(last) if noted == stamp and last else 0):
            return entry
        from gitmem.stores.index.reversals import later_words  # it loads the stemmer

        latest = index.db.execute("SELECT max(serial) FROM stances").fetchone()[0]
        hit, lines = Hit(entry, "", entry.when, entry.digest, superseded=False), []
        for later in reversed(later_words(index, hit, here, self.hidden_kind)):
            # A hand edit may have taken the words back.
            words = (
                f": {clip(later.summary, _QUOTED)}"
                if is_unchanged(self.workspace, index, later.entry)
                else ""
            )
            lines.append(f"[reversed later] by {later.id}{words}")
        if not lines:
            self._standing[flag] = f"{stamp} {latest}"
        return entry._replace(digest="\n".join([*lines, entry.digest]))

    @property
    def has_news(self) -> bool:
        return bool(self._standing)

    def note_standing(self) -> None:
        with (
            suppress(BusyError),
            Index(self.workspace.state / layout.INDEX, wait=0) as index,
            index.writing(),
        ):
            for flag, value in self._standing.items():
                index.set(flag, value)


def _may_be_reversed(index: Index, entry: Entry, after: int) -> bool:
    """Tell, by letters alone, whether a later turn has a stance on something that the entry mentions.

    Only the stances that were indexed `after` the one with this serial number count.
    """
    select = f"""SELECT thing FROM (
            SELECT min(parts.time) AS began FROM documents JOIN parts
            ON block >= number << {BLOCK_BITS} AND block < (number + 1) << {BLOCK_BITS} WHERE id = ?)
        CROSS JOIN documents INDEXED BY documents_by_time ON documents.time >= began
        CROSS JOIN stances INDEXED BY stances_by_block
            ON block >= number << {BLOCK_BITS} AND block < (number + 1) << {BLOCK_BITS} AND serial > ?2
        WHERE (id != ?1 AND stances.time >= began OR stances.time > began)"""
    said = f"{entry.title} {entry.digest}".lower().replace("_", "")
    things = (thing.split() for (thing,) in index.db.execute(select, (storable(entry.id), after)))
    # A stem's last letter may differ from its word's.
    return any(all(stem[:-1] in said for stem in thing) for thing in things)
