"""Values that are given to a name which says that they are secret: `DB_PASSWORD=…`, or a table's column."""

import re
from collections.abc import Iterator

from gitmem.base.secrets import cues, values
from gitmem.base.secrets.cues import GRAMMAR, KEY, PASSWORD, TOKEN, cue_in, is_passphrase, word_set, words_in
from gitmem.base.text import Span

_NAME_HINTS = word_set("pass pw psk secret token key credential auth phrase mnemonic pin salt")
_NAME_CHARACTERS = values.LETTERS + "0123456789_-"
_OPERATOR = (
    r"""[\\"'`\]*]{0,3}(?:: ?(?:[Ss]tr|[Ss]tring|&str))?[ \t]{0,40}+"""
    r"(?::=|=>|[?]?=(?!=)|:(?![:/])(?:\*\*(?= ))?)[ \t]{0,40}+| is:? |[ \t]{1,8}+"
)
# After the cue in a name, these say only which of several secrets it is.
_QUALIFIERS = word_set("base confirm confirmation dev live local new old prod production staging value")
# Before the cue, these make a name that of a switch, a test or a feature, whose value may be any word.
_VERBS = word_set(
    """allow change check confirm enable enter fix forgot has hide invalid is require reset show skip test
    use wrong"""
)
# Words that stand where a value would, in type annotations, code, prose and test reports.
_NOT_VALUES = GRAMMAR | word_set(
    """absent also always async await bcrypt bearer blank bool boolean broken bytes char check const correct
    default done each either empty enter error example fail fails false field flag function here hidden
    include incorrect inherit input instead integer invalid just keep lambda leave like make mandatory
    mismatch needs never none null number object okay omit once option optional pass password plaintext
    present read reset return same same-origin scrypt self some something still string strong success text
    todo true type undefined unknown unset used user uses valid value varchar weak work works write wrong"""
)


def assigned_secrets(text: str, lowered: str) -> Iterator[Span]:
    if any(hint in lowered for hint in _NAME_HINTS):
        yield from _assigned_values(text, lowered)
        yield from _columns(text)


def _names(text: str, lowered: str) -> Iterator[Span]:
    """Yield the span of each name that holds a hint, once for each hint."""
    for hint in _NAME_HINTS:
        at = lowered.find(hint)
        while at >= 0:
            before, rest = text[max(0, at - 40) : at], text[at : at + 50]
            end = at + len(rest) - len(rest.lstrip(_NAME_CHARACTERS))
            yield at - len(before) + len(before.rstrip(_NAME_CHARACTERS)), end
            at = lowered.find(hint, max(end, at + 1))


def _assigned_values(text: str, lowered: str) -> Iterator[Span]:
    position = 0
    for name_start, name_end in sorted({*_names(text, lowered)}):
        stem, name = text[max(0, name_start - 20) : name_start], text[name_start:name_end]
        following = text[name_end : name_end + 50].lstrip("\\\"'`]* \t")
        is_declared = name.startswith("--") or stem.endswith(("ENV ", " set ", "#define "))
        is_declared = is_declared or name in ("PIN", "requirepass")
        if name_end < position or not (is_declared or following.startswith((":", "=", "?=", "is ", "is:"))):
            continue
        cue = _cue_of(name, stem)
        lead = re.compile(_OPERATOR).match(text, name_end) if cue else None
        if not lead or (lead[0].isspace() and not is_declared):
            continue
        operator = lead[0]
        if operator == ":" and stem.endswith("/"):  # a file's name and a line number
            continue
        if cue == PASSWORD and (phrase := _passphrase_at(text, lead.end(), name)):
            yield phrase
        (start, end), quoted = values.value_at(text, lead.end(), lead.end() + values.JUDGED_LENGTH)
        value = text[start:end][: values.JUDGED_LENGTH]
        quoted = quoted or stem.endswith(("?", "&"))  # in a URL's query, a value is as plainly a literal
        is_prose = ":" in operator and not quoted and _reads_as_prose(stem, text[end : end + 2])
        is_remark = is_prose or (words_in(name)[0] in _VERBS and not name.startswith("TEST_"))
        if _is_secret(name, cue, operator, value, quoted, is_remark):
            (start, position), _ = values.value_at(text, lead.end(), len(text))
            yield start, position


def _cue_of(name: str, stem: str) -> str:
    """Return the kind of cue that the name is, given the text before it. KEY stands for any weak one."""
    words = words_in(name)
    if words[-1] in cues.ABOUT or words[0] in ("max", "min", "num", "no"):
        return ""
    while len(words) > 1 and (words[-1] in _QUALIFIERS or words[-1].isdigit()):
        words.pop()
    if name.endswith("_PASS") or (words[-1] == "pin" and (name.isupper() or len(words) > 1)):
        return PASSWORD  # in lower case, a pass is as often a compiler's, and a pin a version's
    previous = ["", *words_in(stem)[-1:], *words[:-1]][-len(words) :]
    *earlier, last = map(cue_in, words, previous)
    if last in (PASSWORD, TOKEN):
        return last
    if words[-1].startswith("credential") or name.lower() == "_auth" or words[-2:] == ["basic", "auth"]:
        return TOKEN
    is_in_prose = stem.endswith("- ") or stem[-2:].removesuffix(" ").isalpha()  # "boarding pass", "--- PASS"
    is_field = words[-1] == "pass" and (len(words) > 1 or not is_in_prose)
    if is_field or (name.isupper() and last == KEY):
        return KEY
    return KEY if name.isupper() and {PASSWORD, TOKEN} & {*earlier} else ""


def _passphrase_at(text: str, start: int, name: str) -> Span | None:
    """Return the span of several words that end the line and make no sentence."""
    phrase = re.compile(r"(?:[a-z]{2,12}+ ){2,23}+[a-z]{2,12}+(?=\.?(?:$|\n)|[,\"`])").match(text, start)
    if not phrase or not GRAMMAR.isdisjoint(words := phrase[0].split()):
        return None
    return phrase.span() if is_passphrase(words) or name.lower().endswith(("phrase", "mnemonic")) else None


def _reads_as_prose(before_name: str, after_value: str) -> bool:
    goes_on = after_value[:1] == " " and (after_value[1:].isalnum() or after_value[1:] == "(")
    return goes_on or not _VERBS.isdisjoint(words_in(before_name)[-1:])


def _is_secret(name: str, cue: str, operator: str, value: str, quoted: bool, is_remark: bool) -> bool:
    """Judge a value by its name: the plainer the name, the less the value has to look random.

    `is_remark` says that the surroundings read as prose, in which a plain word is no secret.
    """
    if len(value) < (4 if cue == PASSWORD else 6) or value.lower() in _NOT_VALUES:
        return False
    if not values.is_literal(value) or values.is_location(value):
        return False
    is_variable = name.isupper() and operator == "="  # of the environment, where a value is seldom code
    if not quoted and (value.startswith("--") or values.is_call(value)):
        return False
    if not quoted and values.is_attribute(value) and not (is_variable and value[0].isupper()):
        return False
    if " " in value:
        is_short_sentence = value == value.capitalize() and not is_passphrase(value.lower().split())
        is_label = (is_short_sentence and ":" in operator) or "password" in value.lower()
        return (cue == PASSWORD or "secret" in name.lower()) and not is_label and not is_remark
    if values.looks_random(value):
        return True
    if values.looks_like_password(value):
        return cue != KEY or len(value) >= 12 or not name.endswith("_KEY")
    if cue == KEY or (cue == TOKEN and len(value) < 8):
        return False
    if value.isdigit():
        return cue == PASSWORD or (name != "token" and " is" not in operator)
    if " is" in operator:
        return cue == PASSWORD and (quoted or (value.isalpha() and len(value) > 15 and not is_remark))
    if any(map(str.isdigit, value)) and (is_variable or (cue == PASSWORD and (quoted or operator == "="))):
        return True
    if values.is_technical(value) or (is_remark and not any(map(str.isdigit, value))):
        return False
    return _is_plain_secret(name, cue, operator, value, quoted or is_variable)


def _is_plain_secret(name: str, cue: str, operator: str, value: str, is_string: bool) -> bool:
    """Judge a value made of plain words, which may as well be a variable, a label or a state."""
    endings = "abled|quired" if is_string else "ed|ing|ly|tion|ment|able"
    if re.fullmatch(rf"(?i)[a-z][a-z-]{{1,12}}(?:{endings})", value):
        return False
    if _names_a_secret(value):
        return is_string and (operator == "=" or not value.isupper()) and words_in(value) != words_in(name)
    if name.lower() in ("token", "credential", "credentials") and not name.isupper():
        return False  # as often a lexer's or a designer's
    if is_string or (name.startswith("--") and operator == "="):
        return True
    if not value.isascii():
        return value[-1].isdigit()
    is_identifier = re.fullmatch(r"[A-Za-z]+(?:_[A-Za-z]+\d?)+|[a-z]+(?:[A-Z][a-z]+)+", value)
    if is_identifier and operator.strip(" \"']") == "=":
        return False
    is_setting = len(words_in(name)) > 1 or name.isupper() or is_passphrase(value.split("-"))
    return cue == PASSWORD or (operator != " = " and is_setting)


def _names_a_secret(value: str) -> bool:
    """Return whether the value is the name of a variable that holds a secret, such as `dbPassword`."""
    if not re.fullmatch(r"[A-Za-z_-]++(?:(?<=[vV])\d)?", value):
        return False
    words = words_in(value)
    return words[-1:] == ["key"] or any(cue in (PASSWORD, TOKEN) for cue in map(cue_in, words, ["", *words]))


def _columns(text: str) -> Iterator[Span]:
    """Yield the secrets in a table, of Markdown or of separated values, whose heading names their column."""
    separator, columns, start = "", list[int](), 0
    for line in text.split("\n"):
        if columns and separator in line:
            cell_start = start
            for place, cell in enumerate(line.split(separator)):
                value = cell.strip(" `\"'\r")
                if place in columns and _is_secret_cell(value):
                    yield cell_start + cell.index(value), cell_start + cell.index(value) + len(value)
                cell_start += len(cell) + 1
        elif len(line) < 200 and (separator := next((sign for sign in "|\t," if sign in line), "")):
            headings = line.split(separator)
            are_short = all(len(heading.split()) <= 3 for heading in headings)
            columns = [place for place, heading in enumerate(headings) if are_short and _is_heading(heading)]
        else:
            columns = []
        start += len(line) + 1


def _is_heading(cell: str) -> bool:
    if not cell.lower().strip(' "*`\r').endswith(("pass", "password", "pwd", "secret", "token", "key")):
        return False
    words = ["", "", *words_in(cell)]
    return "=" not in cell and ":" not in cell and cue_in(words[-1], words[-2]) in (PASSWORD, TOKEN)


def _is_secret_cell(value: str) -> bool:
    if " " in value or len(value) > values.JUDGED_LENGTH:
        return False
    return values.looks_random(value) or values.looks_like_password(value)
