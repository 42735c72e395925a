"""Reading the unified diff of one file, whether an engine or a client made it."""

from gitmem.base.records import FileChange


def read_patch(path: str, patch: str) -> FileChange:
    """Return the lines that the patch adds and removes; none if it is binary or cut short."""
    from unidiff.errors import UnidiffParseError
    from unidiff.patch import PatchSet  # only a turn with a diff pays for it

    # The file header is replaced: each maker spells it differently or omits it, and the path is known.
    _, marker, hunks = f"\n{patch}\n".partition("\n@@")
    try:
        lines = [line for file in PatchSet(f"--- a\n+++ b{marker}{hunks}") for hunk in file for line in hunk]
    except UnidiffParseError:
        return FileChange(path)
    added = tuple(line.value.rstrip("\r\n") for line in lines if line.is_added)
    removed = tuple(line.value.rstrip("\r\n") for line in lines if line.is_removed)
    return FileChange(path, added, removed)
