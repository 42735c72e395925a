"""Which session owns each turn, so that a fork's copies count once, and which turns nobody may record."""

from pathlib import Path

from gitmem import files
from gitmem.text import checksum
from gitmem.workspace import Workspace

TOMBSTONE = "-"


class Claims:
    """Append-only lines of `turn owner`, in 256 files. The first claim wins; a tombstone beats all."""

    def __init__(self, workspace: Workspace) -> None:
        self.folder = workspace.state / "store" / "turns"

    def _place(self, turn: str) -> tuple[Path, str]:
        name = "_".join(turn.split()).encode("ascii", "replace").decode()
        return self.folder / checksum(name)[:2], f"\n{name} "

    def owner(self, turn: str) -> str | None:
        path, prefix = self._place(turn)
        # A line that a full disk cut short lacks its closing semicolon.
        lines = (rest.partition("\n")[0] for rest in files.read_or_empty(path).split(prefix)[1:])
        owners = [line[:-1] for line in lines if line.endswith(";")]
        return TOMBSTONE if TOMBSTONE in owners else next(iter(owners), None)

    def _add(self, turn: str, owner: str) -> None:
        path, prefix = self._place(turn)
        files.append(path, f"{prefix}{owner};")

    def claim(self, turn: str, session: str) -> bool:
        if self.owner(turn) is None:
            self._add(turn, session)
        return self.owner(turn) == session

    def is_buried(self, turn: str) -> bool:
        return bool(turn) and self.owner(turn) == TOMBSTONE

    def bury(self, turn: str) -> None:
        if not self.is_buried(turn):
            self._add(turn, TOMBSTONE)
