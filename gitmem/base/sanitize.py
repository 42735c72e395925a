"""Making outside text safe to store, index, send to a model or print."""

import re
from collections.abc import Callable

from gitmem.base.private import PRIVATE, TAG, PrivateWords, hide_private
from gitmem.base.redact import REDACTED, redact, secret_spans
from gitmem.base.text import printable, replace_spans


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


def sanitize_chat(text: str, redacts: bool, private_words: PrivateWords) -> str:
    """Sanitize a message of a chat, and hide where it repeats what this or an earlier one marked private."""
    text = printable(text)
    private_words.learn(text)
    text = hide_private(text)
    if repeats := private_words.repeats(text):
        # Both are found in the same text, because hiding either would make the other unrecognisable.
        secrets = secret_spans(text) if redacts else []
        text = replace_spans(text, {PRIVATE: repeats, REDACTED: secrets})
    return sanitize(text, redacts)
