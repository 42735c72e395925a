"""Replace secrets in text by a marker, keeping names, quotes and everything around them.

This runs in the Stop hook, where compiling a pattern costs more than using it. So patterns stay strings
until a substring test says that they might match. To keep the time linear, every repeat is either bounded
or unable to start again inside the text that it has scanned.
"""

import re
from collections.abc import Iterator

from gitmem.base.text import Span, replace_spans

REDACTED = "[REDACTED]"

# Keys that announce themselves: the prefixes, and what follows them.
_VENDOR_KEYS = (
    ("sk-", r"(?![a-z]{1,12}+(?:-(?:[a-z]{1,15}+|\d{1,4}+)){2,20}+(?![\w-]))[\w-]{20,}"),  # not a slug
    ("sk_live_ sk_test_ rk_live_ rk_test_", r"[A-Za-z0-9]{10,}"),
    ("whsec_", r"[A-Za-z0-9+/]{16,}=*"),
    ("ghp_ gho_ ghu_ ghs_ ghr_", r"[A-Za-z0-9]{20,}"),
    ("github_pat_", r"\w{22,}"),
    ("AKIA ASIA", r"[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("xoxa- xoxb- xoxc- xoxe- xoxp- xoxr- xoxs- xapp-1-", r"[A-Za-z0-9-]{10,}"),
    ("AIza", r"[\w-]{30,}"),
    ("hf_ npm_ gsk_ xai- r8_ pplx- lin_api_ ntn_ sbp_ dop_v1_ doo_v1_ dp.pt. napi_", r"[A-Za-z0-9]{30,}"),
    ("shpat_ shpca_ shppa_ shpss_ rubygems_ AGE-SECRET-KEY-1", r"[A-Za-z0-9]{30,}"),
    ("pypi-", r"(?![a-z]{1,12}+(?:-(?:[a-z]{1,15}+|\d{1,4}+)){1,20}+(?![\w-]))[\w-]{20,}"),
    ("glpat- gldt- glrt- glptt- gloas- glcbt- ya29. hvs.", r"[\w-]{20,}(?:\.\w{2}\.\w{9}\b|\.[\w-]{20,})?"),
    ("GOCSPX- dckr_pat_ sb_secret_ tskey- glsa_ figd_ PMAK- sq0atp- sq0csp- lsv2_", r"[\w-]{20,}"),
    ("ATATT sntrys_ sntryu_ 1//0", r"[\w+/=-]{40,}"),
    ("dapi", r"[0-9a-f]{32}\b"),
    ("SG.", r"[\w-]{16,64}+\.[\w-]{16,}"),
    ("eyJ", r"(?<![-_]eyJ)[\w-]{5,}+\.[\w-]{5,}+\.[\w-]++(?:\.[\w-]{16,}+){0,2}"),
)
# A key starts a word, or follows an escape such as \n or %3D.
_KEY_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"

_QUOTED = r"""(?P<quote>\\?["'`])(?!\s)(?P<quoted>(?:(?!(?P=quote)| · )(?:\\.|[^\\\n]))*+)(?P=quote)(?!\w)"""
# A bare value takes in punctuation unless that ends a string, a line or one pair of a list.
_BARE = r"""(?:[^\s"'`\\,;&<·]|["'`](?=\w)|\\(?![nrt"'\s])|<(?!/)|[,;&](?=[^\s"'`&])(?![\w .-]{1,40}+[=:]))"""

# Secrets known by their place: a lower-case hint, and a pattern whose group is the secret.
_PLACES = (
    ("://", r"""://[^\s:/?#"'`\[]{0,128}+:(?!\d{1,5}(?:[/?#,)\]]|\\n))"""
     r"""((?:(?!://)[^\s"`@]){0,256}+(?:@[^\s"'`@/?,]{0,64}+(?=@)){0,8}+)@(?=[\w\[${<])"""),
    ("://", r"://((?=[A-Za-z_-]{0,64}\d)[\w-]{20,256}+):?@"),
    ("@tcp(", r":([^\s:\"'`]{1,128})@tcp\("),
    ("bearer", r"(?i:\bbearer)[ \t]++(?![a-z]{1,15}+(?:[/-][a-z]{1,15}+){1,9}+\.?(?![\w~+/=-]))"
     r"([\w.~+/-]{19,}[\w~+/-]=*)"),
    ("authorization", r"""(?i:authorization[\\"'\]]{0,3} ?[:=,][ \\"']{0,4}(?:basic|bearer|token|bot)) """
     r"(?![A-Z]?[a-z]++(?![\w+/=-]))([\w.~+/-]{7,}[\w~+/-]=*)"),
    ("hooks.slack.com/", r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{20,})"),
    ("/api/webhooks/", r"/api/webhooks/\d{10,24}/([\w-]{30,})"),
    (":aa", r"(?<!\d)\d{8,10}:(AA[\w-]{32,})"),
    ("sig=", r"[?&;]sig=([\w%+/=-]{16,})"),
    ("signature=", r"(?i:[?&;](?:x-amz-|x-goog-)?signature)=([\w%+/=-]{16,})"),
    ("key=", r"[?&]key=((?=[A-Za-z_-]{0,64}\d)[\w%-]{20,})"),
    ("cookie:", r"(?i:cookie:[^\n]{0,200}?(?:sess|sid)\w{0,12})=([\w%.+/=-]{16,})"),
    ("value", r"""(?i:(?:password|secret|token|api_?key)["']?,?\s{1,40}+["']?value["']?[:=] ?["']?)"""
     r"""([^\s"',]{8,256}+)"""),
    ("password '", r"(?i:(?:with|encrypted|login) password) '([^'\n]{1,256}+)'"),
    ("identified by", r"(?i:identified by) '([^'\n]{1,256}+)'"),
    ("machine ", r"\bmachine \S{1,128}+\s{1,9}login \S{1,128}+\s{1,9}password ([^\s)`\"]{1,256}+)"),
    ('"auth"', r'"auth": ?"([A-Za-z0-9+/]{16,}+=*)"'),
    (" key", r"\b(?:the|my|our) key(?: is:?|:) "
     r"((?=[A-Za-z_-]{0,64}\d)(?=[\da-z_-]{0,64}[A-Z])[\w-]{20,}+)(?![.(]\w)"),
    ("</pass", r"(?i:<pass(?:word|phrase)>)([^<\n]{1,256}+)</"),
)  # fmt: skip

# Short options mean a password only to certain programs: the program, and what leads up to the value.
_OPTIONS = (
    ("curl", r"""\s(?:-[A-Za-z]{0,4}[uU] ?|--(?:proxy-)?user[ =])(?P<open>["']?)[^\s:"']{0,128}+:"""),
    ("mysql", r" -p(?=\S)"),
    ("mariadb", r" -p(?=\S)"),
    ("sshpass", r"(?<=sshpass) -p ?"),
    ("docker login", r" -p "),
    ("az login", r" -p "),
    ("redis-cli", r" -a "),
)

_NAME_HINTS = ("pass", "pwd", "secret", "token", "key", "credential", "auth")
_ASSIGNMENT = (
    r"(?ai)(?:pass|pwd|secret|token|key|credential|auth)[\w-]{0,40}+"
    r"""(?P<operator>[\\"'`\]*]{0,3}(?:: ?(?:str|string|&str))?[ \t]{0,40}+"""
    r"(?::=|=>|[?]?=(?!=)|:(?![:/])(?:\*\*(?= ))?)[ \t]{0,40}+| is:? |[ \t]{1,8}+)(?=\S)"
)
_PASSWORD_NAME = r"(?:pass(?:word|wd|phrase)|(?<=_)pwd|(?:db|smtp|mail|admin|root|ftp|proxy|ssh|store)_?pass)"
_SECRET_NAME = (
    rf"(?:{_PASSWORD_NAME}|^pwd|secret|token|credentials?|(?:basic|^)_auth"
    r"|(?:api|access|secret|private|signing|encryption|master|account|license|auth|app|client|role)_?key)"
)
# Words that make a name say something about a secret, in place of holding one.
_ABOUT = frozenset(
    """age budget count dir endpoint env error expiration expires expiry field file format header id ids
    label len length limit max message method min mode name next page path pattern policy prefix prompt
    provider regex size source stdin timeout ttl type uri url usage var""".split()  # noqa: SIM905
)
_HARMLESS = ("public_key", "cache_key", "page_token", "next_token")
# Words that stand where a value would, in type annotations, code and prose.
_NOT_VALUES = frozenset(
    """also always async await been boolean bytes cannot char check const correct could default does done
    each either empty enter error example fail fails false field flag from function have here hidden
    inherit input instead integer into invalid just keep lambda leave like make must needs never none
    null number object omit once only option optional pass please read reset return same-origin self should
    same some something still string text than that their them then there these they this true type undefined
    unknown unset used user uses valid value varchar were what when where which while will with without
    work works would write wrong your""".split()  # noqa: SIM905
)
_PLACEHOLDER = (
    r"(?:\$[{(]|\$[A-Z_][A-Z0-9_]*+(?![a-z])|\$(?:[a-z_]++|\d)$|\$env:|[#%]?\{[{\w]|%\(|%\w+%$|(?:%[sdvq]\W?)++$"
    r"|<[\w .|/-]++(?:>|$)|\[[A-Za-z_ ]++(?:\]|$)|(?i:(?:[a-z]{1,8}[-_])?your[-_ ])|[\w-]{0,12}(?:\.\.\.|…)$"
    r"|(?:[\w-]{0,10}[-_])?[xX*•]++$|\W++$)"
)
_CODE = (
    r"(?:[&*!(\[{]{0,3}[A-Za-z_]++(?:32|64|256)?(?:(?:\??\.|::|->)[A-Za-z_]\w{0,40}+){0,9}+"
    r"""(?:[(\[<](?:$|[A-Za-z_.,:]*+(?:$|[)\]>("'=\[])|\d{1,4}(?:$|[)\],]))|!?\{$)"""
    r"|[&*(]?[A-Za-z_]++(?:(?:\??\.|::|->)[A-Za-z_]++\d{0,2}+)++!?$)"
)
_PATH = r"(?:~|\.{1,2})/|/(?:[a-z_.-]++/)++[\w.-]*+$|[a-z]{2,10}://"
_JUDGED_LENGTH = 120


def redact(text: str) -> str:
    """Return the text with each secret replaced by the marker."""
    # A replacement changes its neighbours' context, and a later call must find nothing left to do.
    for _ in range(4):
        before, text = text, replace_spans(text, {REDACTED: secret_spans(text)})
        if text == before:
            break
    return text


def secret_spans(text: str) -> list[Span]:
    return list(_secrets(text))


def _secrets(text: str) -> Iterator[Span]:
    lowered = text.lower()
    for prefixes, rest in _VENDOR_KEYS:
        for prefix in prefixes.split():
            if prefix in text:
                yield from _vendor_keys(text, prefix, rest)
    for hint, pattern in _PLACES:
        if hint in lowered:
            yield from (m.span(1) for m in re.finditer(pattern, text, re.ASCII) if _is_literal(m[1]))
    for program, option in _OPTIONS:
        if program in text:
            yield from _option_values(text, program, option)
    if "PRIVATE KEY" in text:
        yield from _private_keys(text)
    if any(hint in lowered for hint in _NAME_HINTS):
        yield from _assigned_values(text)


def _vendor_keys(text: str, prefix: str, rest: str) -> Iterator[Span]:
    # "task-" holds "sk-", and is far more common than a key: rule it out before compiling.
    if all(piece[-1:].isalpha() and piece[-2:-1] not in "\\0123456789" for piece in text.split(prefix)[:-1]):
        return
    for key in re.finditer(_KEY_START + re.escape(prefix) + rest, text, re.ASCII):
        yield key.span()


def _private_keys(text: str) -> Iterator[Span]:
    """Yield the body of each PEM block. The armour lines stay, to show what was there."""
    gap = r"(?:[\s\"',>#]|\+\s|\\{1,2}[nr])"
    header = r"(?:(?:Proc-Type|DEK-Info): [\w,-]{1,80}+|(?:Version|Comment): (?:(?!--)[^\n\\\"]){1,80}+)"
    char = r"(?:[A-Za-z0-9+/=]|\\/)"
    whole = rf"(?:{header}|{gap}|{char}|→)++(?=-----END )"
    # With no END line, the key is the long runs of base64, then a short one that is padded or looks random.
    long = rf"(?=[a-z0-9+/]*+[A-Z]){char}{{32,}}+(?![._-]\w)"
    short = rf"(?:(?=MII|{char}{{0,30}}[a-z]\d?[A-Z][A-Z\d]|[\w+/]{{2,31}}=+(?![\w\"'$])){char}++(?![._-]\w))"
    cut = rf"(?:{header}{gap}*+)*+(?:{long}{gap}*+)*+{short}?"
    for begin in re.finditer(rf"-----BEGIN [A-Z0-9 ]{{0,24}}PRIVATE KEY(?: BLOCK)?-----{gap}*+", text):
        body = re.compile(whole).match(text, begin.end())
        if not body or not re.search(r"[A-Za-z0-9+/]{16}", body[0]):
            body = re.compile(cut).match(text, begin.end())
        if body and (last := re.match(r"(?s).*(?:(?<!\\)[A-Za-z0-9=]|[A-Za-z0-9]\++|/)", body[0])):
            yield body.start(), body.start() + last.end()


def _option_values(text: str, program: str, option: str) -> Iterator[Span]:
    position = 0
    for command in re.finditer(rf"\b{program}(?:[^\n|·\\]|\\\n?)*+", text):
        for lead in re.compile(option).finditer(text, *command.span()):
            if lead.end() < position:
                continue
            quote = lead.groupdict().get("open")
            spaced = quote and re.compile(rf"[^\n·{quote}]++(?={quote})").match(text, lead.end())
            start, position = spaced.span() if spaced else _value_at(text, lead.end(), len(text))[0]
            if _is_literal(text[start:position]):
                yield start, position


def _assigned_values(text: str) -> Iterator[Span]:
    position = 0
    for lead in re.finditer(_ASSIGNMENT, text):
        if lead.start() < position:
            continue
        name_end, operator = lead.start("operator"), lead["operator"]
        before = text[max(0, lead.start() - 40) : lead.start()]
        stem = before.rstrip("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-")
        name = before[len(stem) :] + text[lead.start() : name_end]
        if stem.lower().endswith("api "):
            name = "api_" + name
        if operator.isspace() and not (name.startswith("--") or stem.endswith(("ENV ", " set "))):
            continue
        if operator == ":" and stem.endswith("/"):  # a file's name and a line number
            continue
        if not (name == "pass" or name.endswith("_KEY") or re.search(_SECRET_NAME, _snake_case(name))):
            continue
        (start, end), quoted = _value_at(text, lead.end(), lead.end() + _JUDGED_LENGTH)
        if _is_secret(name, operator, text[start:end], quoted or stem.endswith(("?", "&"))):
            (start, position), _ = _value_at(text, lead.end(), len(text))
            yield start, position


def _value_at(text: str, start: int, limit: int) -> tuple[Span, bool]:
    """Return where the value lies, and whether it is quoted. A bare one is read no further than the limit."""
    if text.startswith(("'", '"', "`", "\\'", '\\"'), start):
        if value := re.compile(_QUOTED).match(text, start):
            return value.span("quoted"), True
        start += 2 if text[start] == "\\" else 1
    bare = re.compile(_BARE + "++").match(text, start, limit)
    return (start, start + len(bare[0].rstrip(".,;:)]}…")) if bare else start), False


def _snake_case(name: str) -> str:
    if name.endswith("_PASS"):  # in lower case it is as often a compiler's or a test's
        name += "WORD"
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|-", "_", name.lstrip("-")).lower()


def _is_literal(value: str) -> bool:
    """Tell a value from a placeholder, a variable or something that is already masked."""
    return bool(value) and not re.match(_PLACEHOLDER, value)


def _is_secret(name: str, operator: str, value: str, quoted: bool) -> bool:
    """Judge a value by its name: the plainer the name, the less the value has to look random."""
    if len(value) < 4 or value.lower() in _NOT_VALUES or not _is_literal(value) or re.match(_PATH, value):
        return False
    snake = _snake_case(name)
    words = snake.split("_")
    environment = name.isupper() and operator == "="
    if words[-1] in _ABOUT or words[0] in ("max", "min", "num", "no") or snake.endswith(_HARMLESS):
        return False
    if not quoted and (value.startswith("--") or re.match(_CODE, value)):
        return False
    if " " in value and not re.search(rf"(?:{_PASSWORD_NAME}|secret(?:_key)?)$", snake):
        return False
    mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    if not re.search(_SECRET_NAME + (r"(?:$|[_\d])" if name.isupper() else r"_?\d*$"), snake):
        shortest = 8 if name == "pass" or (name.isupper() and words[-1] != "key") else 16
        return mixed and len(value) >= shortest and re.fullmatch(r"[^.:\s]+", value) is not None
    password = re.search(_PASSWORD_NAME, snake) is not None
    if len(value) < 8 and not password:
        return False
    if " is" in operator:
        return mixed or (quoted and password)
    if mixed or environment or (quoted and password):
        return True
    if value.isdigit():
        return password or snake != "token"
    is_name = re.fullmatch(r"[A-Za-z_-]+", value)
    if is_name and re.search(rf"(?:^|_){_SECRET_NAME}(?:_|$)", _snake_case(value)):
        return quoted and not value.isupper() and _snake_case(value) != snake  # else a variable's name
    if quoted or (name.startswith("--") and operator == "="):
        return True
    if not value.isascii() or re.fullmatch(r"[A-Za-z][a-z-]{1,12}(?:ed|ing|ly|tion|ment|able)", value):
        return False
    if operator.strip() == "=" and re.fullmatch(r"[A-Za-z]+(?:_[A-Za-z]+)+", value):
        return False
    return password or len(value) >= 16 or (operator != " = " and (len(words) > 1 or name.isupper()))
