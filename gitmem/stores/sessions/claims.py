"""Which session owns each turn, so that a forked chat repeats none, and which turns nobody may record."""

from pathlib import Path

from gitmem.base import files, layout
from gitmem.base.paths import data_home
from gitmem.base.text import checksum
from gitmem.base.workspace import Workspace

TOMBSTONE = "-"
SESSION = "session/"  # before the key of a forgotten session, in place of a turn


class _Owners:
    """Append-only lines of `turn owner;`, in 256 files."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def _file_and_prefix(self, turn: str) -> tuple[str, str]:
        name = "_".join(turn.split()).encode("ascii", "replace").decode()
        return f"{self.folder}/{checksum(name)[:2]}", f"\n{name} "

    def of(self, turn: str) -> list[str]:
        path, prefix = self._file_and_prefix(turn)
        try:
            with open(path, "rb", buffering=0) as stream:  # an import asks ten times for each turn
                found = stream.read().split(prefix.encode())[1:]
        except (FileNotFoundError, NotADirectoryError):
            return []
        lines = (rest.partition(b"\n")[0].decode(errors="replace").removesuffix("\r") for rest in found)
        return [line[:-1] for line in lines if line.endswith(";")]  # a full disk can cut a line short

    def owned_by(self, owner: str) -> list[str]:
        lines = (files.read_or_empty(self.folder / name).split("\n") for name in files.names_in(self.folder))
        return sorted({line.split()[0] for each in lines for line in each if line.endswith(f" {owner};")})

    def add(self, turn: str, owner: str) -> None:
        path, prefix = self._file_and_prefix(turn)
        files.append(Path(path), f"{prefix}{owner};")


def add_switched_off_turn(turn: str, switches: dict[str, str]) -> None:
    """Write the tombstone of a turn with its cause: the variables that keep it off the record."""
    owners = _Owners(data_home() / layout.TOMBSTONES)
    for owner in (TOMBSTONE, *map("=".join, switches.items())):
        if owner not in owners.of(turn):
            owners.add(turn, owner)


def switches_of_turn(turn: str) -> dict[str, str]:
    causes = (owner.partition("=") for owner in _Owners(data_home() / layout.TOMBSTONES).of(turn))
    return {name: value for name, _, value in causes if value}


class Claims:
    """The first session to claim a turn owns it. A tombstone marks a turn that must never be recorded.

    Tombstones are also kept in the user's data home: they must outlast the store, and hold before `init`.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._here = _Owners(workspace.state / layout.CLAIMS)
        self._home = _Owners(data_home() / layout.TOMBSTONES)
        self._tombstone_lists = [self._home, self._here] if workspace.enabled else [self._home]

    def is_claimed(self, turn: str) -> bool:
        return bool(self._here.of(turn))

    def claim(self, turn: str, session: str) -> bool:
        if not self.is_claimed(turn):
            self._here.add(turn, session)
        return self._here.of(turn)[:1] == [session]

    def has_tombstone(self, *names: str) -> bool:
        return any(TOMBSTONE in self._here.of(name) + self._home.of(name) for name in names if name)

    def add_tombstone(self, name: str) -> None:
        for owners in self._tombstone_lists:
            if TOMBSTONE not in owners.of(name):
                owners.add(name, TOMBSTONE)

    def tombstones(self) -> list[str]:
        """Return the name of each of this clone's tombstones: of turns, sessions and pitfalls."""
        return self._here.owned_by(TOMBSTONE)

    def keep_tombstone(self, name: str) -> None:
        """Add a tombstone of another clone's to this clone alone."""
        if TOMBSTONE not in self._here.of(name):
            self._here.add(name, TOMBSTONE)

    def forget_session(self, key: str) -> None:
        """Mark a session as forgotten in this clone only, since another clone on this machine may own it."""
        self._here.add(SESSION + key, TOMBSTONE)

    def is_forgotten(self, key: str) -> bool:
        return self.has_tombstone(SESSION + key)

    def forget_pitfall(self, name: str) -> None:
        self._here.add(name, TOMBSTONE)

    def forgot_pitfall(self, name: str) -> bool:
        return TOMBSTONE in self._here.of(name)
