"""Reading the patch of one file, whichever engine made it."""

from gitmem.base.records import FileChange


def read_patch(path: str, patch: bytes) -> FileChange:
    from unidiff.patch import PatchSet  # only a turn with shell edits pays for it

    # The file header is replaced: its quoting differs between the engines, and the path is known.
    _, marker, hunks = patch.decode(errors="replace").partition("\n@@")
    if not marker:
        return FileChange(path)
    lines = [line for file in PatchSet(f"--- a\n+++ b{marker}{hunks}") for hunk in file for line in hunk]
    return FileChange(
        path,
        tuple(line.value.rstrip("\r\n") for line in lines if line.is_added),
        tuple(line.value.rstrip("\r\n") for line in lines if line.is_removed),
    )
