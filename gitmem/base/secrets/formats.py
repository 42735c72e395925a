"""Secrets in a fixed format: vendors' keys, private keys, and set places in URLs, headers and statements."""

import re
from collections.abc import Iterator

from gitmem.base.secrets.values import JUDGED_LENGTH, LETTERS, is_hexadecimal, is_literal, looks_random
from gitmem.base.text import Span

_BASE64 = LETTERS + "0123456789+/="
# A slug is words and numbers with hyphens between them, such as the name of a branch.
_NO_SLUG = r"(?!(?:(?:[a-z]{1,15}+\d?|\d{1,6}+)(?:-|(?![\w-]))){2,20}+(?![\w-]))[\w-]{20,}"
# Keys that announce themselves: the prefixes, and what follows them.
_VENDOR_KEYS = (
    ("sk- pypi-", _NO_SLUG),
    ("sk_live_ sk_test_ rk_live_ rk_test_", r"[A-Za-z0-9]{10,}"),
    ("whsec_", r"[A-Za-z0-9+/]{16,}=*"),
    ("ghp_ gho_ ghu_ ghs_ ghr_", r"[A-Za-z0-9]{20,}"),
    ("github_pat_", r"\w{22,}"),
    ("AKIA ASIA", r"[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("xoxa- xoxb- xoxc- xoxe- xoxp- xoxr- xoxs- xapp-1-", r"[A-Za-z0-9-]{10,}"),
    ("AIza", r"[\w-]{30,}"),
    ("hf_ npm_ gsk_ xai- r8_ pplx- lin_api_ ntn_ sbp_ dop_v1_ doo_v1_ dp.pt. napi_", r"[A-Za-z0-9]{30,}"),
    ("shpat_ shpca_ shppa_ shpss_ rubygems_ AGE-SECRET-KEY-1", r"[A-Za-z0-9]{30,}"),
    ("glpat- gldt- glrt- glptt- gloas- glcbt- ya29. hvs.", r"[\w-]{20,}(?:\.\w{2}\.\w{9}\b|\.[\w-]{20,})?"),
    ("GOCSPX- dckr_pat_ sb_secret_ tskey- glsa_ figd_ PMAK- sq0atp- sq0csp- lsv2_", r"[\w-]{20,}"),
    ("ATATT sntrys_ sntryu_ 1//0", r"[\w+/=-]{40,}"),
    ("dapi", r"[0-9a-f]{32}\b"),
    ("SG.", r"[\w-]{16,64}+\.[\w-]{16,}"),
    ("eyJ", r"(?<![-_]eyJ)[\w-]{5,}+\.[\w-]{5,}+\.[\w-]++(?:\.[\w-]{16,}+){0,2}"),
)
# A key starts a word, or follows an escape such as \n or %3D.
_KEY_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"

# Secrets known by their place: lower-case hints, all needed, and a pattern whose group is the secret.
_PLACES = (
    ("://|@", r"""://[^\s:/?#"'`\[]{0,128}+:(?!\d{1,5}(?:[/?#,)\]]|\\n))"""
     r"""((?:(?!://)[^\s"`@]){0,256}+(?:@[^\s"'`@/?,]{0,64}+(?=@)){0,8}+)@(?=[\w\[${<])"""),
    ("://|@", r"://((?=[A-Za-z_-]{0,64}\d)[\w-]{20,256}+)(?::(?:x-oauth-basic)?)?@"),
    ("@tcp(", r":([^\s:\"'`]{1,128})@tcp\("),
    ("bearer", r"(?i:\bbearer)[ \t]++(?![a-z]{1,15}+(?:[/_-][a-z]{1,15}+){1,9}+\.?(?![\w~+/=-]))"
     r"([\w.~+/-]{19,}[\w~+/-]=*)"),
    ("authorization", r"""(?i:authorization[\\"'\]]{0,3} ?[:=,][ \\"']{0,4}"""
     r"""(?:basic|bearer|token|bot|api-?key)) """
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
    ("password '", r"(?i:(?:with|encrypted|login|(?:user|role) \S{1,64}+) password) '([^'\n]{1,256}+)'"),
    ("identified ", r"(?i:identified (?:with \w{1,40}+ )?by) '([^'\n]{1,256}+)'"),
    ("machine |password", r"\bmachine \S{1,128}+\s{1,9}login \S{1,128}+\s{1,9}password ([^\s)`\"]{1,256}+)"),
    ('"auth"', r'"auth": ?"([A-Za-z0-9+/]{16,}+=*)"'),
    ("</pass", r"(?i:<pass(?:word|phrase)>)([^<\n]{1,256}+)</"),
    (":5432:", r"(?m)(?<!\S)[\w.*-]{1,128}+:5432:[\w*-]{1,64}+:[\w*-]{1,64}+:([^\s\"`]{1,128}+)"),  # .pgpass
)  # fmt: skip

_REST_AFTER = {prefix: rest for prefixes, rest in _VENDOR_KEYS for prefix in prefixes.split()}
_HINTED_PLACES = [(hints.split("|"), pattern) for hints, pattern in _PLACES]

# A URL that lets in whoever knows it has one of these before its random part.
_URL_HINTS = ("hook", "infura.io/", "alchemy.com/", "quiknode.pro/", "/token/", "/reset", "/invite")
_URL_PART = r"(?:[\w.-]{0,40}+/){1,4}?([\w-]{20,}+)(?!\.\w)"


def secrets_by_format(text: str, lowered: str) -> Iterator[Span]:
    for prefix in filter(text.__contains__, _REST_AFTER):
        yield from _vendor_keys(text, prefix, _REST_AFTER[prefix])
    for hints, pattern in _HINTED_PLACES:
        if all(map(lowered.__contains__, hints)):
            yield from (m.span(1) for m in re.finditer(pattern, text, re.ASCII) if is_literal(m[1]))
    if "https://" in text:
        yield from _secret_urls(text)
    if "PRIVATE KEY" in text:
        yield from _private_keys(text)


def _secret_urls(text: str) -> Iterator[Span]:
    if any(hint in text for hint in _URL_HINTS):
        for url in re.finditer(r"https://[\w./-]++", text):
            for hint in _URL_HINTS:
                if hint in url[0] and "/commit/" not in url[0]:
                    after = url.start() + url[0].index(hint) + len(hint.rstrip("/"))
                    part = re.compile(_URL_PART).match(text, after, url.end())
                    if part and looks_random(part[1][:JUDGED_LENGTH]):
                        yield part.span(1)


def _vendor_keys(text: str, prefix: str, rest: str) -> Iterator[Span]:
    # "task-" holds "sk-", and is far more common than a key: rule it out before compiling.
    if all(piece[-1:].isalpha() and piece[-2:-1] not in "\\0123456789" for piece in text.split(prefix)[:-1]):
        return
    for key in re.finditer(_KEY_START + re.escape(prefix) + rest, text, re.ASCII):
        if not re.search(r"(?i)x{6}|[-_]your[-_]", key[0]):  # a placeholder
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
        if text[max(0, begin.start() - 40) : begin.start()].rpartition("\n")[2].strip():
            yield from _prefixed_key_lines(text, begin.start())


def _prefixed_key_lines(text: str, begin: int) -> Iterator[Span]:
    """Yield the end of each line of a key whose lines start with something else, as in a log or a diff."""
    first_break = text.find("\n", begin, begin + 80)
    if first_break < 0 or "-----END" in text[begin:first_break]:
        return
    headers, has_body = 0, False
    for line in re.compile(r"[^\n]+").finditer(text, first_break):
        content = line[0].rstrip("\"',;} \r").removesuffix("\\n")
        start, end = line.start() + len(content.rstrip(_BASE64)), line.start() + len(content)
        if "-----" in content or " · " in content or headers > 3:
            return
        if end - start >= 32 and not is_hexadecimal(text[start:end]):
            has_body = True
            yield start, end
        elif has_body:  # the key's last line is short
            next_line = text[line.end() + 1 : line.end() + 200].partition("\n")[0]
            if start < end and (content.endswith("=") or "-----END" in next_line):
                yield start, end
            return
        else:
            headers += 1
