"""Replace secrets in text by a marker, keeping names, quotes and everything around them.

This runs in the Stop hook, where compiling a pattern costs more than using it. So the modules of
`gitmem.base.secrets` keep patterns as strings until a substring test says that they might match. To keep the
time linear, every repeat is either bounded or unable to start again inside the text that it has scanned.
"""

from gitmem.base.secrets.commands import secrets_in_commands
from gitmem.base.secrets.cues import may_speak_of_secrets
from gitmem.base.secrets.formats import secrets_by_format
from gitmem.base.secrets.values import may_hold_random
from gitmem.base.text import Span, replace_spans

REDACTED = "[REDACTED]"

# What word processors and other keyboards write for ASCII signs. Each is one character, so positions hold.
_PLAIN_SIGNS = {" ": "\xa0\u202f\u2009\u3000", '"': "“”„«»", "'": "‘’", ":": "：", "=": "＝"}


def redact(text: str) -> str:
    """Return the text with each secret replaced by the marker."""
    # A replacement changes its neighbours' context, and a later call must find nothing left to do.
    for _ in range(4):
        before, text = text, replace_spans(text, {REDACTED: secret_spans(text)})
        if text == before:
            break
    return text


def secret_spans(text: str) -> list[Span]:
    """Return where the secrets are. The spans may overlap."""
    if not text.isascii():
        for plain, signs in _PLAIN_SIGNS.items():
            for sign in signs:
                text = text.replace(sign, plain)
    lowered = text.replace("İ", "I").lower()  # the one letter that grows in lower case
    known = [*secrets_by_format(text, lowered), *secrets_in_commands(text)]
    if not (may_speak_of_secrets(text) or may_hold_random(text)):
        return known
    from gitmem.base.secrets.assignments import assigned_secrets
    from gitmem.base.secrets.nearby import secrets_near_cues

    known += assigned_secrets(text, lowered)
    return [*known, *secrets_near_cues(text, known)]
