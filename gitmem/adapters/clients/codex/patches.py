"""The patches that Codex's tool apply_patch takes."""

_HEADERS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


def files_in_patch(patch: str) -> list[tuple[str, list[str]]]:
    """Return each file's path, its new one if it is moved, with the patch's lines for it."""
    files: list[tuple[str, list[str]]] = []
    for line in patch.partition("\n*** End Patch")[0].split("\n"):
        if line.startswith(_HEADERS):
            if line.startswith(_HEADERS[-1]):
                del files[-1:]
            files.append((line.partition(": ")[2].strip(), []))
        elif files:
            files[-1][1].append(line)
    return files
