"""What a value looks like by itself: a placeholder, code, a chosen password or the output of a generator."""

import re
from itertools import pairwise

from gitmem.base.text import Span

LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
JUDGED_LENGTH = 120  # a longer value is judged by its start
_SHORTEST_RANDOM_RUN = 11

_SIGNS_AS_SPACES = bytes(byte if bytes([byte]).isalnum() else ord(" ") for byte in range(256))
_QUOTED = r"""(?P<quote>\\?["'`])(?!\s)(?P<quoted>(?:(?!(?P=quote)| · )(?:\\.|[^\\\n]))*+)(?P=quote)(?!\w)"""
# A bare value takes in punctuation unless that ends a string, a line or one pair of a list.
_BARE = (
    r"""(?:[^\s"'`\\,;&<·]|["'`](?=\w)|\\(?![nrt"'\s\\])|<(?!/)|[,;&](?=[^\s"'`&])(?![\w .-]{1,40}+[=:]))"""
)

_PLACEHOLDER = (
    r"(?:\$[{(]|\$[A-Z_][A-Z0-9_]*+(?![a-z])|\$(?:[a-z_]++|\d)$|\$env:|[#%]?\{[{\w]|%\(|%\w+%$"
    r"|(?:%[sdvq]\W?)++$|<[\w .|/-]++(?:>|$)|\[[A-Za-z_ ]++(?:\]|$)|![A-Z]?[a-z]++$|\W++$"
    r"|[\w-]{0,12}(?:\.\.\.|…)$|(?:[\w-]{0,10}[-_])?[xX*•][xX*•-]*+$|[\w-]{0,16}?[xX]{8,}+$"
    r"|(?i:(?:[a-z]{1,8}[-_])?your[-_ ]|(?:replace|insert)[-_ ]"
    r"|(?:redacted|pass(?:word)?|placeholder|change[-_]?(?:me|this))$))"
)
_CALL = (
    r"[&*!(\[{]{0,3}[A-Za-z_]++(?:\d|(?:32|64|256)[a-z_]*+)?(?:(?:\??\.|::|->)[A-Za-z_]\w{0,40}+){0,9}+"
    r"""(?:[(\[<](?:$|[A-Za-z_.,:]*+(?:$|[)\]>("'=\[])|(?:[a-z_]++[-+]|[:-]{0,2})\d{1,4}(?:$|[)\],]))"""
    r"""|!?\{$)|[({]"?[a-z]++$"""
)
_ATTRIBUTE = r"[&*(]?[A-Za-z_]++(?:\d[A-Z][a-z]++)?(?:(?:\??\.|::|->)[A-Za-z_]\w*+)++!?$"
_LOCATION = (
    r"(?:~|\.{1,2})/|/(?:[a-z_.-]++/)++[\w.-]*+$|[a-z][a-z0-9]{1,9}://|//[\w-]++\.|(?:arn|file|vault|env):|[A-Z]:\\"
    r"|[\w.-]{0,40}+(?:/[a-z][a-z_.-]{2,40}+\d{0,2}+){2}(?![A-Za-z0-9+])|.*/\.\./"
    r"|[\w./@+-]*\.(?:com|org|net|io|dev|invalid|local|pem|key|crt|pub|p12|jks|json|ya?ml|toml|env|txt|md|log"
    r"|conf|ini|xml|csv|sql|py|[jt]sx?|go|rs|rb|java|php|sh|html|css|png|zip|gz|git)(?::\d++){0,2}$"
)
# The ways in which digits get into ordinary technical words.
_TECHNICAL = (
    r"(?i:(?<![a-z])(?:sha|md|aes|rsa|[ehpr]s|ed|base|utf|argon|pbkdf|blake|chacha|poly|secp|pkcs|fido|oauth|auth"
    r"|saml|ipv|https?|tlsv?|rfc|iso|cve|erc|u?int|float|varchar|python|node|java|php|sqlite|win|arm|amd|gpt|ec"
    r"|boto|psycopg|log|line|step|nist|uuidv|ios|windows|[psvx])[-_]?\d++(?:[-.]\d++)*+"
    r"(?:id|mb4|[kr]1|(?:alpha|beta)\d*+|url|(?-i:(?=[A-Z][a-z]{3})))?(?-i:(?![a-z]|[A-Z](?![a-z]{3})))"
    r"|\b(?:1password|2fa|i18n|k8s|e2e|a11y)\b)"
    r"|\d++(?:\.\d++)++|^\d[\d/-]*+(?:T\d\d|[A-Za-z]{1,2}|-?[a-z]{3,12})?$|^[A-Z]{2,10}-\d++$"
    r"|^(?:PR)?#\d++$|^#[\da-fA-F]{6}$"
)
# Each letter, and then the letters that often follow it in English words and in code.
_FOLLOWERS = {
    letters[0]: letters[1:]
    for letters in """abcdgiklmnprstuvy baeiloruy caehiklortu dadeiosu eacdeflmnprstvwxy faefiloru gaehinru
    haeiot iabcdefglmnoprstvz jeos kei ladeilostuy mabeimopu nacdefginostv obcdfgiklmnoprstuvw paeiloprtu qu
    racdeimnorstuvy sacehiopstuwy taehiorstuy uabceilmnprst vaei waehio xpt yps ze""".split()  # noqa: SIM905
}


def value_at(text: str, start: int, limit: int) -> tuple[Span, bool]:
    """Return where the value lies, and whether it is quoted. A bare one is read no further than the limit."""
    if text.startswith(("'", '"', "`", "\\'", '\\"'), start):
        if value := re.compile(_QUOTED).match(text, start):
            return value.span("quoted"), True
        start += 2 if text[start] == "\\" else 1
    bare = re.compile(_BARE + "++").match(text, start, limit)
    return (start, start + len(bare[0].rstrip(".,;:)]}…")) if bare else start), False


def is_literal(value: str) -> bool:
    """Tell a value from a placeholder, a variable or something that is already masked."""
    return bool(value) and not re.match(_PLACEHOLDER, value)


def is_call(value: str) -> bool:
    """Return whether the value is the start of a call, a subscript or a generic type."""
    return any(bracket in value for bracket in "([<{") and bool(re.match(_CALL, value))


def is_attribute(value: str) -> bool:
    """Tell `form.password2` and `Kind.Literal` from `Summer.Winter2`."""
    if not re.match(_ATTRIBUTE, value):
        return False
    has_code_word = re.search(r"(?i)pass|secret|token|key|env\.|self\.", value)
    return bool(has_code_word) or not any(map(str.isdigit, value))


def is_location(value: str) -> bool:
    """Return whether the value is a path, a file's name or an address."""
    return any(sign in value for sign in "/.:") and bool(re.match(_LOCATION, value))


def is_technical(value: str) -> bool:
    """Return whether the value has digits only as `SHA256-signed`, `v2.1`, `15m` and `SHOP-12` do."""
    return any(map(str.isdigit, value)) and not re.search(r"[\d!@#$%^&*]", re.sub(_TECHNICAL, "", value))


def is_hexadecimal(value: str) -> bool:
    """Return whether the value could as well be a hash or a UUID."""
    return not value.lower().removeprefix("0x").strip("0123456789abcdef-")


def has_both_cases_and_digits(value: str) -> bool:
    return all(any(map(test, value)) for test in (str.isupper, str.islower, str.isdigit))


def encodes_prose(value: str) -> bool:
    """Return whether the value is base64 for readable words."""
    import binascii

    try:
        decoded = binascii.a2b_base64(value + "==")
    except binascii.Error:
        return False
    return decoded.isascii() and b" " in decoded


def _runs_in(text: str) -> list[str]:
    """Return the stretches of ASCII letters and digits."""
    return text.encode("ascii", "replace").translate(_SIGNS_AS_SPACES).decode().split()


def _is_gibberish(runs: list[str]) -> bool:
    """Return whether few of the neighbouring characters are neighbours in words."""
    pairs = [(left, right) for run in runs for left, right in pairwise(run) if not (left + right).isdigit()]
    usual = sum(
        right.lower() in _FOLLOWERS.get(left.lower(), "") and not (left.islower() and right.isupper())
        for left, right in pairs
    )
    return len(pairs) >= 8 and usual < 0.45 * len(pairs)


def may_hold_random(text: str) -> bool:
    """Return False for most texts, without compiling a pattern."""
    long_runs = (run[:JUDGED_LENGTH] for run in _runs_in(text) if len(run) >= _SHORTEST_RANDOM_RUN)
    return any(is_hexadecimal(run) or _is_gibberish([run]) for run in long_runs)


def looks_random(value: str) -> bool:
    """Return whether a generator made the value: it is long, unbroken or evenly grouped, and gibberish."""
    if len(value) < 16 or not value.isascii() or len(set(value)) < 3:
        return False
    runs = _runs_in(value)
    longest = max(runs, key=len, default="")
    is_grouped = len(runs) > 2 and {len(run) for run in runs[1:]} in ({4}, {5}, {6})  # as a licence key is
    if len(longest) < _SHORTEST_RANDOM_RUN and not is_grouped:
        return False
    return _is_gibberish([longest] if len(longest) >= 20 else runs) and not is_location(value)


def looks_like_password(value: str) -> bool:
    """Return whether the value mixes letters with digits or signs in a way that words and names do not."""
    if len(value) < 6 or not any(map(str.isalpha, value)) or not re.search(r"\d|\w[!@#$%^&*]++\w", value):
        return False
    if re.fullmatch(r"[a-z\d]++(?:[-_/.][a-z\d]++)++|[A-Z\d]++(?:_[A-Z\d]++)++|--.*|@.*", value):
        return False  # the name of a branch, a host, a variable, an option or a package
    if re.fullmatch(
        r"(?:[a-z]{2,}+|[A-Z][a-z]++)(?:[A-Z][a-z]++){2,}+[A-Z]?\d[A-Za-z]*+|Test[A-Z_]\w*", value
    ):
        return False  # a function's name with a version in it, or a test's
    is_code = is_call(value) or is_attribute(value)
    return is_literal(value) and not (is_code or is_location(value) or is_technical(value))
