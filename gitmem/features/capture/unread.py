"""The transcripts that have content but gave no turn, which is how a change in a client's format shows."""

import re
from pathlib import Path

from gitmem.adapters.clients.jsonl import first_bytes
from gitmem.base import files, layout
from gitmem.base.text import checksum
from gitmem.base.workspace import Workspace
from gitmem.stores.sessions.claims import Claims

_UUID = rb"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


def describe_unread(transcript: Path) -> str:
    return (
        f"{transcript} has content that gave no turn. It is damaged, or in a format that this version of "
        "gitmem cannot read; upgrade gitmem, then run `git mem import`"
    )


class UnreadTranscripts:
    """Each has a file that holds its path, until a reading succeeds."""

    def __init__(self, workspace: Workspace) -> None:
        self._folder = workspace.state / layout.UNREAD
        self._claims = Claims(workspace)

    def _mark(self, transcript: Path) -> Path:
        return self._folder / checksum(str(transcript))

    def add(self, transcript: Path) -> None:
        files.write_atomic(self._mark(transcript), bytes(transcript))

    def discard(self, transcript: Path) -> None:
        self._mark(transcript).unlink(missing_ok=True)

    def __contains__(self, transcript: Path) -> bool:
        return self._mark(transcript).exists()

    def keep_off_record(self, transcript: Path) -> None:
        self._claims.add_tombstone(f"unread/{transcript.name}")

    def is_off_record(self, transcript: Path) -> bool:
        """Return whether the file, or a prompt whose id is in it, was meant to give no turn."""
        ids = {found.decode() for found in re.findall(_UUID, first_bytes(transcript))}
        return self._claims.has_tombstone(f"unread/{transcript.name}", *ids)

    def all(self) -> list[Path]:
        """Return those that still exist."""
        named = (Path(files.read_or_empty(self._folder / name)) for name in files.names_in(self._folder))
        return sorted(filter(Path.is_file, named))
