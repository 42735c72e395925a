"""The one function that makes outside text safe to store, index, send to a model or print."""

import re
from collections.abc import Callable

from gitmem.base.private import TAG, hide_private
from gitmem.base.redact import redact
from gitmem.base.text import printable


def sanitize(text: str, redacts: bool = True, private: Callable[[str], str] = hide_private) -> str:
    """Return the text without private blocks, secrets and control characters.

    Private text is settled before secrets, because redacting a secret that touches a <private> tag would
    take the tag with it. Both look through control characters: a colour code can stand inside a key.

    `redacts` is the redactSecrets setting, where the user may choose. `private` is the function of
    `base.private` that says what becomes of private blocks.
    """
    text = private(printable(text))
    if not redacts:
        return text
    pieces = re.split(f"({TAG})", text) if "<" in text else [text]
    pieces[::2] = map(redact, pieces[::2])  # the tags that were kept are between them
    return "".join(pieces)
