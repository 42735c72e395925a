"""A prompt as the user typed it, and a name for its turn. A hook and a reader must agree on both."""

from gitmem.adapters.clients.claude_shaped import without_blocks

COMMAND_TAG = "gitmem_command"  # around the instructions that gitmem's commands put before the user's words


def as_command(text: str) -> str:
    """Return the typed command in place of the instructions that it stands for. Other text stays."""
    if not text.startswith(f"<{COMMAND_TAG}>"):
        return text
    call, words = text.partition("\n")[0].partition(">")[2], without_blocks(COMMAND_TAG, text).strip()
    # Some clients add the whole typed line, and others only the words after the name.
    return words if words.split()[:1] == [call] else f"{call} {words}".strip()


def turn_id(session: str, timestamp: str, text: str) -> str:
    """Return an id made of what a prompt's hook and its record share, for a client that gives none.

    Of the ISO `timestamp` only the hour counts, since the two are taken at different moments.
    """
    from gitmem.base.text import checksum

    return f"{session}/{timestamp[:13]}/{checksum(''.join(text.split()))}"


def this_hour() -> str:
    import time

    return time.strftime("%Y-%m-%dT%H", time.gmtime())
