"""Which project a folder of curated memory is for, as each clone that uses it last described it."""

import json
from pathlib import Path
from typing import NamedTuple

from gitmem.base import files
from gitmem.base.text import checksum

_FOLDER = ".identities-v1"


class Identity(NamedTuple):
    git_dir: str
    address: str  # of its origin: `host/path`, or a local path
    roots: list[str]  # its first commits, or none if they are unknown
    shares: bool = True  # the clone's setting

    @property
    def has_origin(self) -> bool:
        return self.address != self.git_dir.removesuffix(".git").rstrip("/")

    def is_same_project(self, other: "Identity") -> bool:
        """Tell by origin and history. History alone would join all the projects of one template."""
        if not (self.roots and other.roots):
            return self.address == other.address and (self.has_origin or other.has_origin)
        if set(self.roots).isdisjoint(other.roots):
            return False
        (host, _, path), (other_host, _, other_path) = (each.address.partition("/") for each in (self, other))
        # An ssh alias or a mirror has another host, and the same owner and name.
        is_alias = bool(host and other_host) and "/" in path and path == other_path
        return is_alias or self.address == other.address

    def is_other_project(self, other: "Identity") -> bool:
        """Tell whether the two surely differ. A clone without an origin or commits may yet be either."""
        if self.roots and other.roots and set(self.roots).isdisjoint(other.roots):
            return True
        return self.has_origin and other.has_origin and not self.is_same_project(other)


def _path(folder: Path, git_dir: str) -> Path:
    return folder / _FOLDER / f"{checksum(git_dir)}.json"


def read_all(folder: Path) -> list[Identity]:
    found = []
    for name in files.names_in(folder / _FOLDER):
        state = files.read_state(folder / _FOLDER / name)
        if [type(state.get(field)) for field in Identity._fields] == [str, str, list, bool]:
            found.append(Identity(*(state[field] for field in Identity._fields)))
    return found


def write(folder: Path, identity: Identity) -> None:
    files.write_atomic(_path(folder, identity.git_dir), json.dumps(identity._asdict()))


def remove(folder: Path, git_dir: str) -> None:
    _path(folder, git_dir).unlink(missing_ok=True)
