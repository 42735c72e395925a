"""Which project an export file is from. Another project's sessions and facts would mislead every chat."""

from pathlib import Path
from typing import NamedTuple

from gitmem.adapters.git import origins
from gitmem.base.text import clip, one_line, printable
from gitmem.base.workspace import Workspace
from gitmem.features.transfer.export_file import Record


class Project(NamedTuple):
    name: str  # of the clone's folder
    origin: str  # `host/path`, or "" if it is local or there is none
    roots: list[str]  # the first commits, or none if they are unknown

    @classmethod
    def of(cls, workspace: Workspace) -> "Project":
        address = origins.local_chain(workspace.common_dir)[1]
        origin = "" if Path(address).is_absolute() else address
        return cls(workspace.root.name, origin, origins.root_commits(workspace.common_dir))

    @classmethod
    def read(cls, record: Record) -> "Project":
        name, origin = (clip(one_line(printable(record[key])), 200) for key in ("name", "origin"))
        return cls(name, origin, list(map(one_line, record["roots"])))

    def difference_from(self, other: "Project") -> str:
        """Return why the two are not one project, or "". A mirror has another host and the same path."""
        path, other_path = (each.origin.partition("/")[2] for each in (self, other))
        if path and other_path:
            return "" if path == other_path else f"its origin is {self.origin}"
        is_unrelated = self.roots and other.roots and set(self.roots).isdisjoint(other.roots)
        return "it shares no commit with this one" if is_unrelated else ""
