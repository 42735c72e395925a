"""Values that look like a secret, judged by the words around them, in prose, code and logs alike.

The more random a value looks, the less its surroundings have to say. The nearest word that says anything
wins: in "the token broke in commit …" that is "commit".
"""

import re
from collections.abc import Iterator

from gitmem.base.secrets import cues, values
from gitmem.base.secrets.cues import ABOUT, KEY, LOGIN, PASSWORD, TOKEN, cue_in, word_set, words_in
from gitmem.base.text import Span

_FOUND = "\0"  # stands in for each character of a secret that is already found

_CANDIDATE = r"(?a)(?:[\w!#$%*+./?@^~-]|&(?!\w{1,40}=)){6,}+(?:={1,2}(?![\w\"'$]))?"
_FURTHER_LINES = r"(?:[ \t]*+\n[ \t]*+[A-Za-z0-9+/]{16,}+={0,2}(?=[ \t\"']*+(?:\n|$)))*+"
# Escapes that part words in JSON, URLs and shells, with stand-ins of the same length.
_ESCAPES = {"\\n": " \n", "\\t": "  ", "%22": '  "', "%3A": "  :", "%3D": "  =", "%20": "   ", ":-": ": "}
_PASSWORD_SIGNS = frozenset("0123456789!@#$%^&*")
_REACH_CHARACTERS, _REACH_WORDS = 160, 12
# A cue says nothing about what comes after a field's end, or after the secret that it stood for.
_BARRIERS = (" · ", "[REDACTED]", "[PRIVATE]", _FOUND)

# Words and signs that present the value after them. The loose ones stand before many other things too.
_PRESENTING = word_set("is are was s be now value default body string ist lautet es est")
_LOOSELY_PRESENTING = word_set("as by from still to try use using with")
_PRESENTING_SIGNS = (*":=\"'`>([|/—–→", " -")
_ANY_PRESENTING = _PRESENTING | _LOOSELY_PRESENTING
_THINGS_WITH_IDS = word_set("build change container fix head job request row run session tenant user")
_PUBLIC_PREFIXES = ("sha256-", "sha384-", "sha512-", "pk_", "req_", "msg_", "toolu_", "call_", "cus_", "evt_")
_TYPING = word_set("enter paste try type use")
_ARTICLES = word_set("the my our your a its it that this")
_OWNER_FOLLOWS = (["for"], ["of"], ["to"], ["on"])
_COMMENT_ON_A_STRING = r"""["'][),;]{0,3} ++(?:#|//) """
_PAIR_SIGNS = (" / ", ":", '", "', "', '", '","', "','")  # between a user's name and a password
_ACCOUNT = r"(?:(?<![\w/])(?:admin|root)[/:]|@[\w.-]{1,60}\.[a-z]{2,10}(?: / |:))\Z"


def secrets_near_cues(text: str, known: list[Span]) -> Iterator[Span]:
    """Yield the secrets outside the known ones, whose finders know better where they end."""
    text = _blanked(text, known)
    if not any(map(_is_worth_judging, text.split())):
        return
    for escape, stand_in in _ESCAPES.items():
        text = text.replace(escape, stand_in)
    position = 0
    for candidate in re.finditer(_CANDIDATE, text):
        start, value = candidate.start(), candidate[0].rstrip(".?")
        if value.startswith("**") and value.endswith("**"):
            start, value = start + 2, value[2:-2]
        end = start + len(value)
        if value.startswith(("admin/", "root/")) and value.count("/") == 1:
            start += value.index("/") + 1
        if start >= position and _is_worth_judging(value) and _is_secret(text, start, end):
            rest = re.compile(_FURTHER_LINES).match(text, end) if len(value) >= 60 else None
            position = rest.end() if rest else end
            yield start, position


def _blanked(text: str, spans: list[Span]) -> str:
    pieces, position = [], 0
    for start, end in sorted(spans):
        pieces += [text[position:start], _FOUND * (end - max(start, position))]
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def _is_worth_judging(word: str) -> bool:
    """Return whether the word is long, or has both a letter and a digit or a sign of those in passwords."""
    if len(word) < 6 or word.lower() == word.upper():
        return len(word) >= 20
    return len(word) >= 20 or not _PASSWORD_SIGNS.isdisjoint(word.strip("*!"))


def _is_secret(text: str, start: int, end: int) -> bool:
    if _FOUND in (text[start - 1 : start], text[end : end + 1]):
        return False
    value = text[start : min(end, start + values.JUDGED_LENGTH)]
    before, after = text[max(0, start - _REACH_CHARACTERS) : start], text[end : end + 80]
    if values.looks_random(value):
        around = _Surroundings(before, after)
        # Some services call the first of two access keys primary, and no table's key is so long.
        is_access_key = around.words[-2:] == ["primary", "key"] and len(value) >= 40
        return is_access_key or (not around.says_otherwise and _is_random_secret(value, around))
    may_be_chosen = not _PASSWORD_SIGNS.isdisjoint(value) or (value.count("-") > 2 and "." not in value)
    if not may_be_chosen or after.startswith(("(", "=", "://")):
        return False
    if not cues.may_speak_of_secrets(before + after):
        return False
    around = _Surroundings(before, after)
    return not around.says_otherwise and _is_chosen_password(value, around)


def _introducing_line(above: str, start_of_line: str) -> str:
    """Return the line above, if the value starts its own line or is an entry of that line's section."""
    lines = (line.strip() for line in reversed(above.split("\n")))
    line = next((line for line in lines if line.strip("-=") and not line.startswith("```")), "")
    if not line:
        return ""
    is_entry = line.endswith(("secrets:", "credentials:", "tokens:", "passwords:", "keys:", "auth:"))
    if is_entry and start_of_line[:1].isspace() and start_of_line.rstrip("\"' ").endswith(":"):
        return line
    return line if start_of_line.isascii() and _PRESENTING.issuperset(words_in(start_of_line)) else ""


class _Surroundings:
    """The words around a value: those on its line, and on the line above if that introduces it."""

    def __init__(self, before: str, after: str) -> None:
        for barrier in _BARRIERS:
            before = before.rpartition(barrier)[2]
        above, _, line = before.rpartition("\n")
        self.line_above = _introducing_line(above, line)
        self.before = f"{self.line_above}\n{line}".lstrip()
        self.after, _, self.line_below = after.partition("\n")
        words = words_in(cues.in_english(self.before))
        self.words = [word for word in words if not word.isdigit()][-_REACH_WORDS:]
        self.cue, self.between = self._nearest_cue()
        self.last_word = self.between[-1] if self.between else ""
        has_sign = self.before.rstrip().endswith(_PRESENTING_SIGNS)
        self.presents = has_sign or not self.between or self.last_word in _PRESENTING
        self.presents_loosely = self.presents or self.last_word in _LOOSELY_PRESENTING

    def _nearest_cue(self) -> tuple[str, list[str]]:
        """Return the kind of the last cue, and the words between it and the value."""
        kinds = list(map(cue_in, self.words, ["", *self.words]))
        places = [place for place, kind in enumerate(kinds) if kind]
        if not places:
            return "", self.words
        last = places[-1]
        if kinds[last] == LOGIN:  # as in "the password for the login page"
            last = next((place for place in reversed(places) if kinds[place] == PASSWORD), last)
        elif kinds[last] == KEY:  # as in "the passphrase for my SSH key"
            owned = (place for place in places if self.words[place + 1 : place + 2] in _OWNER_FOLLOWS)
            last = next((place for place in owned if kinds[place] == PASSWORD), last)
        return kinds[last], self.words[last + 1 :]

    @property
    def says_otherwise(self) -> bool:
        """Whether the value is called something that is no secret, such as an id or a public key."""
        *_, previous, label = "", "", *(word for word in self.words if word not in _ANY_PRESENTING)
        is_argument = self.before.endswith((".type('", '.type("')) or self.last_word == "value"
        if self.cue and (self.between == ["base64"] or is_argument):
            return False
        if self.cue == PASSWORD and self.between[:1] in _OWNER_FOLLOWS and label in ("key", "certificate"):
            return False
        describes_cue = bool(self.cue) and label in ABOUT and self.between[:1] == [label] != ["header"]
        describes_cue &= not self.before.endswith("): ")  # an aside, as in "secret (expires in May): …"
        return describes_cue or label in cues.IDENTIFIERS or cues.is_harmless(label, previous)

    @property
    def following_cue(self) -> str:
        """The kind of cue in a phrase such as "… is the password" or "… as my API key"."""
        words = words_in(self.after.partition(" · ")[0].partition(". ")[0])[:10]
        for place, (word, previous) in enumerate(zip(words, ["", *words], strict=False)):
            if (cue := cue_in(word, previous)) in (PASSWORD, TOKEN) or word == "key":
                lead = words[max(0, place - 4) : place]
                is_apposed = words[0] in ("is", "for", "that") or self.after.startswith(" (")
                is_apposed = is_apposed or not _TYPING.isdisjoint(self.words[-1:])
                is_named = "as" in lead or (is_apposed and _ARTICLES & {*lead})
                is_named = is_named or (bool(cue) and bool(re.match(_COMMENT_ON_A_STRING, self.after)))
                is_whole = place + 1 == len(words) or words[place + 1] in cues.GRAMMAR
                return cue if is_named and is_whole else ""
        return ""


def _is_random_secret(value: str, around: _Surroundings) -> bool:
    is_wallet_address = value.startswith("0x") and len(value) == 42 and around.words[-1:] != ["key"]
    if value.startswith(_PUBLIC_PREFIXES) or is_wallet_address or "xxxxxxxx" in value.lower():
        return False
    if not values.is_hexadecimal(value):
        is_cued = around.cue and (around.presents_loosely or "_" not in value)
        return bool(is_cued or around.following_cue) or _needs_no_cue(value, around)
    if around.following_cue:
        return True
    if around.last_word in _THINGS_WITH_IDS or (around.cue == KEY and len(around.between) > 7):
        return False
    if around.cue == LOGIN:
        is_second = around.before.endswith(_PAIR_SIGNS) and not around.before.endswith(":")
        return is_second or around.line_above.endswith(":") or around.between in ([], ["with"])
    is_aside = around.before.endswith(("`", "(")) and around.last_word in cues.GRAMMAR - _PRESENTING - {"to"}
    return bool(around.cue) and (around.presents or around.last_word in ("to", "use")) and not is_aside


def _needs_no_cue(value: str, around: _Surroundings) -> bool:
    """Return whether a random value has the size and mix of a key, and is no part of a blob, path or name."""
    prefix, _, rest = value.partition("_")
    is_prefixed = bool(rest) and prefix.isalpha() and prefix.islower()
    body = rest if is_prefixed else value
    shortest = 32 if is_prefixed else 24  # a shorter one, such as `cus_…`, is an object's id
    if not shortest <= len(body) <= 100 or not values.has_both_cases_and_digits(body):
        return False
    if value.startswith(("_Z", "AAAA", "Qm", "/", "iVBOR")) or "." in value or around.after.startswith("("):
        return False
    has_line_above = around.line_above.startswith("-----") or len(around.line_above.rpartition(" ")[2]) >= 60
    has_line_below = len(value) >= 60 and re.match(r"\s*+(?:-----|[\w+/=]{16})", around.line_below)
    has_word = re.search(r"(?:^|[/_-])[a-z]{4,}+[/_-]", body)
    return not (has_line_above or has_line_below or has_word or values.encodes_prose(value))


def _is_chosen_password(value: str, around: _Surroundings) -> bool:
    cue, between = around.cue, around.between
    if around.line_above.endswith("-----"):
        return False
    if around.line_above and any(map(str.isalnum, around.after.partition("<")[0])):
        cue = ""  # the value starts a sentence, and does not answer the line above
    if cue and between and between[0] in ABOUT and not around.before.endswith(("'", '"', "): ")):
        return False  # as in "the password manager is …"
    if cue == PASSWORD and around.presents and cues.is_passphrase(value.lower().split("-")):
        return around.last_word in ("", "is")
    is_commit = len(value) <= 12 and values.is_hexadecimal(value) and around.last_word not in ("", "is")
    if not _is_expected(value, cue, around) or is_commit:
        return False
    return values.looks_like_password(value)


def _is_expected(value: str, cue: str, around: _Surroundings) -> bool:
    """Return whether the surroundings call for a password of this value's strength."""
    is_strong = values.has_both_cases_and_digits(value) and any(sign in value for sign in "!@#$%^&*")
    is_fair = is_strong or (len(value) >= 8 and sum(map(str.isdigit, value)) >= 2)
    if around.following_cue == PASSWORD or (cue and is_strong and (cue != KEY or around.presents)):
        return True
    if around.last_word in ("user", "username", "host"):
        return False
    if cue == PASSWORD:
        is_stated = len(around.between) < 2 or around.last_word in _PRESENTING or around.before.endswith(": ")
        return (around.presents and is_stated) or (around.presents_loosely and is_fair)
    if cue == TOKEN:
        is_qualified = around.between[:1] == ["for"] or around.before.endswith(("): ", "]: "))
        is_argument = len(around.between) < 2 and around.before.endswith(('("', "('"))
        is_stated = not around.between or around.last_word in _PRESENTING or is_argument
        return is_fair and (is_stated or (is_qualified and around.before.endswith(": ")))
    if around.words[-1:] == ["pass"]:
        return not {"user", "username", "login"}.isdisjoint(around.words)
    if "/" in value:
        return False
    if cue == LOGIN and around.between:
        is_second = around.before.endswith(_PAIR_SIGNS)
        if is_second or (is_fair and around.last_word in ("with", "and") and len(around.between) > 1):
            return True
    if around.before.endswith(("admin / ", "root / ")):
        return True
    return is_fair and bool(re.search(_ACCOUNT, around.before[-80:]))
