"""The transcripts that have content but gave no turn, which is how a change in a client's format shows."""

from pathlib import Path

from gitmem.base import files, layout
from gitmem.base.text import checksum
from gitmem.base.workspace import Workspace


def describe_unread(transcript: Path) -> str:
    return (
        f"{transcript} has content that gave no turn. It is damaged, or in a format that this version of "
        "gitmem cannot read; upgrade gitmem, then run `git mem import`"
    )


class UnreadTranscripts:
    """Each has a file that holds its path, until a reading succeeds."""

    def __init__(self, workspace: Workspace) -> None:
        self._folder = workspace.state / layout.UNREAD

    def _mark(self, transcript: Path) -> Path:
        return self._folder / checksum(str(transcript))

    def add(self, transcript: Path) -> None:
        files.write_atomic(self._mark(transcript), bytes(transcript))

    def discard(self, transcript: Path) -> None:
        self._mark(transcript).unlink(missing_ok=True)

    def __contains__(self, transcript: Path) -> bool:
        return self._mark(transcript).exists()

    def all(self) -> list[Path]:
        """Return those that still exist."""
        named = (Path(files.read_or_empty(self._folder / name)) for name in files.names_in(self._folder))
        return sorted(filter(Path.is_file, named))
