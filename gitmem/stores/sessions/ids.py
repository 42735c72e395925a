"""The names of a session: its key in the store, and the id that users see."""

import re

from gitmem.base.text import checksum, short_code


def session_key(client_id: str) -> str:
    """The client's id, made safe for a file name if it is not."""
    if re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,127}", client_id):
        return client_id
    return f"{re.sub(r'[^A-Za-z0-9]', '', client_id)[:100] or 'chat'}-{checksum(client_id)}"


def public_id(key: str) -> str:
    """Parallel chats of some clients share their first 8 characters, so a code follows."""
    return f"{key[:8]}.{short_code(key, 5)}"
