"""The session store in the common git folder: one file per session, replaced whole."""

from contextlib import AbstractContextManager
from pathlib import Path

from gitmem.base import files, layout
from gitmem.base.errors import DamagedError, GitmemError
from gitmem.base.text import checksum
from gitmem.base.workspace import Workspace
from gitmem.stores.sessions.marks import Marks
from gitmem.stores.sessions.session import Session

FORMAT = 1
SESSIONS = "sessions"


def check_format(version: str, where: object) -> None:
    if version.strip() != str(FORMAT):
        raise GitmemError(f"{where} has store format {version.strip()[:20]!r}, not {FORMAT}; upgrade gitmem")


class Store:
    def __init__(self, workspace: Workspace, name: str = layout.STORE) -> None:
        self.state = workspace.state
        self.folder = self.state / name
        self._version = self.folder / "version"
        self.stale, self.deferred = Marks(workspace, layout.STALE), Marks(workspace, layout.DEFERRED)
        self.unlinked, self.edited = Marks(workspace, layout.UNLINKED), Marks(workspace, layout.EDITED)
        self.forgotten = Marks(workspace, layout.FORGOTTEN)

    def exists(self) -> bool:
        version = files.read_or_empty(self._version).strip()
        if version.isdecimal():
            check_format(version, self.folder)
        return version.isdecimal()

    def create(self) -> None:
        files.write_atomic(self._version, f"{FORMAT}\n")

    def path(self, key: str) -> Path:
        return self.folder / SESSIONS / f"{key}.md"

    def all_keys(self) -> list[str]:
        return [name.removesuffix(".md") for name in files.names_in(self.folder / SESSIONS)]

    def key_set(self) -> set[str]:
        return {name[:-3] for name in files.unsorted_names_in(self.folder / SESSIONS)}

    def lock(self, key: str, wait: float = 60.0) -> AbstractContextManager[None]:
        """Return the session's lock. There are 256, so that one long import never holds up every chat."""
        return files.locked(self.state / layout.LOCKS / checksum(key)[:2], wait)

    def load(self, key: str) -> Session | None:
        try:
            return Session.decode(key, files.read_lossy(self.path(key)))
        except FileNotFoundError:
            return None
        except ValueError as error:
            raise DamagedError(f"{self.path(key)} is damaged ({error}); run `git mem restore`") from error

    def save(self, session: Session) -> None:
        """Write a session. It is first marked stale, so that its copy and the index recover from a kill."""
        self.stale.add(session.key)
        files.write_atomic(self.path(session.key), session.encode())
        if any(turn["files"] or turn["commits"] for turn in session.ledger["turns"].values()):
            self.unlinked.add(session.key)

    def remove(self, key: str) -> None:
        self.stale.add(key)
        self.path(key).unlink(missing_ok=True)
        (self.state / layout.DAMAGED / f"{key}.md").unlink(missing_ok=True)
        self.unlinked.add(key)

    def set_aside(self, key: str) -> None:
        files.make_private_folder(self.state / layout.DAMAGED)
        self.path(key).replace(self.state / layout.DAMAGED / f"{key}.md")
