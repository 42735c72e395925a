"""The names of a session: its key in the store, and the id that users see."""

import re

from gitmem.base.text import checksum, short_code


def session_key(client_id: str) -> str:
    """Return the client's id for a chat, changed only if it is unsafe as a file name."""
    if re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,127}", client_id):
        return client_id
    return f"{re.sub(r'[^A-Za-z0-9]', '', client_id)[:100] or 'chat'}-{checksum(client_id)}"


def public_id(key: str) -> str:
    """Return the id that users see: the key's start, and a code, as parallel chats can share that start."""
    return f"{key[:8]}.{short_code(key, 5)}"
