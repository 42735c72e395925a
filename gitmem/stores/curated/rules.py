"""Telling, without a model, whether a sentence is a standing rule: one that holds in later chats too.

A sentence that is tied to the moment is never one. For the others, the weaker the form, the more it needs of
the topic and of the prompt around it. A declaration needs nothing, a habit a little, a correction the most.
"""

import re
from typing import NamedTuple

from gitmem.stores.curated.statements import POLITE, lasting_sentences, own_sentences, unquoted
from gitmem.stores.curated.topics import CONDUCT, CRAFT, PEEVE, STYLE, SURE_TOOL, TOOL, WORKFLOW

FILLER = (
    r"(?i)^(?:(?:ok(?:ay)?|and|but|also|so|oh|ugh|hey|nope|yes|yeah|btw|fyi|note|actually|please|pls|thanks"
    r"|absolutely|no(?! +(?!don'?t|do not|never|use|stop|we |please)\w)|again(?=[,:])"
    r"|(?:important|rule|reminder|one (?:more )?thing)(?=:))\b(?!-\w)[^\w`*\"“]+)+"
)
LASTING_WORDS = (
    r"\b(?:always|never|ever|every|each time|whenever|from now on|going forward|future|next time|prefer"
    r"|before (?:each|any|\w+ing)|in (?:this|all|any) (?:repo|project|codebase))"
)
# A bare "remember you have a debugger" is a nudge, and not a request to keep anything.
_REMEMBER = (
    r"(?i)^(?:remember(?: that| this|[,:]|(?= (?:i prefer|we use|my|our)\b)"
    rf"| to(?= .*(?:always|never|every|prefer|call me|answer|reply|{TOOL})))|запомни)"
    r"[,:]? (?!(?:when|what|how|why|where|for|and|so|is)\b)"
)
# "Remember to run the tests" is a step of the task in hand. A choice of tool or manner is not.
_ERRAND = (
    r"(?i)\bremember,? (?:not )?to (?!(?:not )?(?:use|prefer|avoid|call me|answer|reply|respond|speak)\b)"
)
_PROJECT = r"(?:repo|repository|project|codebase)"
_DONT = r"(?:don'?t|do not)"
_OPENING = r"^(?:(?:in|for|across|when|before|after|globally)\b[^,]{0,60}, )?(?:make sure (?:to|you) )?"
# After "always" or "never", these tell what happens, or are no verb at all.
_REPORTING = (
    r"(?:mind|seen|heard|been|the|an?|more|less|get|got|see|saw|ha[dv]e?|did|said|made|ran|dealt|built"
    r"|(?!embed)\w*[^\We]ed|\w{3,}ing|\w+[^\Ws]s)\b"
)
_ONWARD = r"(?:from now on|going forward|moving forward)"
_ONE_STEP = (
    r"(?:worry|bother|forget|know|think|see|care|mind|understand|get|have|need|want|like|remember|seem|work"
    r"|start|begin|implement|proceed|continue|wait|try|retry|look|go|do|be|stop)(?:ing)?\b"
)

# The three forms.
_DECLARATION = "|".join([
    r"\bfrom now on\b|^as a rule\b(?! of)|, ever\W*$|^(?:всегда|никогда|впредь) ",
    rf"^(?:{_ONWARD}|in (?:the )?future|next time)\b"
    r"(?!.*\b(?:i(?! want you|'d like you)|it|we(?! should| must| use))\b)",
    rf"^(?:use|always|never|{_DONT}) .* {_ONWARD}\W*$",
    rf"^in (?:this|all my) {_PROJECT}s?,? (?:we (?!want|need|ha|are|can)|use|always|never|all|every|\w+s )",
    # "Use the subagent to list the routes in this project" is a request to act.
    rf"^(?:we |{_DONT} |(?!.*\b(?:to|so that) \w))use .* in this {_PROJECT}",
    r"^our (?:\w+ )?(?:convention|policy|rule) is\b",
])  # fmt: skip
# "From now on we are in beta" and "In future the page will scroll" say what is to come, not what to do.
_FORECAST = (
    rf"^(?:(?:{_ONWARD}|in (?:the )?future|next time),? )?"
    r"(?:(?:i|we|it)(?:'m|m|'re|'s|'ll| am| are| is| will| gonna)|the|let'?s|users?)\b|\b(?<!you )will\b"
)
_HABIT = "|".join([
    rf"{_OPENING}(?:we |(?:we|you) (?:should|must|need to|have to) )?(?:always|never|{_DONT} ever)"
    rf" (?!{_REPORTING})",
    r"^(?:whenever|every time|each time) you\b(?:[^,]*, (?!(?:i|it|the|you)\b)|.* (?:ask|tell|warn) me\b)",
    r"^(?:make sure to )?(?:run|use|ask|check|update) .* (?:before|after|for) "
    r"(?:every|each|all) (?:commit|push|pr)s?\W*$",
    r"^(?:i (?:\w+ly )?prefer (?!(?:\w|an|the|option|your|to)\b)|prefer .* over |(?:we|you) should prefer )",
    r"^i (?:always|never) (?:want|use)",
    rf"^we(?:'ve| have)? (?:(?:{_DONT} |only )?use (?!the|an?\b|@)|decided|agreed|switched)",
])  # fmt: skip
# A wish or a report, as opposed to an order. Most are about the product, even when they are the whole prompt.
_WISH = r"^(?:i|we)\b"
_CHOICE = (
    r"^i (?:\w+ly )?prefer .* over "
    r"|^we(?:'ve| have)? (?:decided|agreed|should prefer|use \S+(?: for|,? not) )"
)
_PACKAGE_MANAGER = r"^use (?:p?npm|yarn|bun|uv|poetry)\b"
_PROHIBITION = (
    rf"{_OPENING}(?:(?:you must (?:not|never)|{_DONT}|i told you not to|(?:stop|quit)(?= \w+ing\b))"
    rf" (?!{_ONE_STEP})[\w-]+|avoid|only use|no(?= [\w -]+ in {WORKFLOW}))(?P<about> .+)"
)
_CORRECTIONS = (
    _PROHIBITION,
    rf"^(?:no(?: more)?|{_DONT}) (?={PEEVE})(?P<about>.+)",
    rf"^use (?=.*(?:{TOOL}|\w\.\w))(?P<about>\S+ (?:not|never|instead of|rather than) \S+)"
    r"(?: or \S+)?\W*$",
    rf"^(?!you )(?=(?:\S+ ){{0,3}}(?:{CRAFT}))(?P<about>(?:[\w-]+ ){{1,4}}?)(?:must|ha(?:ve|s) to)"
    r" (?!be \w+ing\b|be able|have \w+(?:ed|en)\b|(?:be )?(?:go|pass|work|green|fix|remov|updat)\w*\W*$)",
    rf"^(?=(?:all|every|each) (?:\S+ )?(?:{CRAFT})|{WORKFLOW})(?P<about>(?:\S+ ){{1,3}})"
    r"(?:should|needs?) (?!to )",
    r"^you must use(?P<about> .+)",
    r"^(?:you must (?:run|ask)|ask)\b.* before (?P<about>(?:you )?(?:commit|push|add|install|delet|merg).*)",
)

# What ties a sentence to its moment, or shows that the user does not assert it.
_PASSING = "|".join([
    r"\b(?:here|there(?! is| are)|above|below|myself|i'?ll|i think|i guess|maybe|might|says?(?! _)|said)\b",
    rf"\b(?:this|these|those)\b(?! {_PROJECT}|[^:]*: \S)",
    r"(?:^|\b(?:in|on|for|of|to|with|from) |^(?:\S+ ){1,2}?(?:use |do )?)that\b(?! you)",
    r"\b(?:always|never|ever) \w+ (?:it|them|that)\b|^(?:\S+ ){0,2}(?:use )?(?:it|them)\b",
    r":$|#\d|\b(?:lines?|comments?|options?|steps?|items?|pr|phase|task) \d|\[private\]",
    # A request to act, after the part that looked like a rule.
    r"(?:[,;]| -) (?:(?:so|and|but) )?(?:please (?!don'?t|do not|never|always)\w"
    r"|(?:can|could|would) you|(?:let'?s|just|is|are|why)\b"
    r"|only \w+\W*$|(?:migrate|replace|fix|remove|delete|change|update) (?:it|that)\b)| - \w+ the ",
    r"^we .*[,;] .*\b(?:it|them|that)\b|^we (?!should|must).* in \S+\.\w{1,4}\b",
    rf"^{_DONT} \w+ just \w",
    # A declaration of nothing.
    rf"^(?:{_ONWARD}|next time|in (?:the )?future)\W*$",
    # "Don't change anything" asks for an answer in place of an edit.
    r"(?<!always )\b(?:add|creat|chang|edit|modify|touch|writ|mak|fix|commit|push|run)(?:e|ing)? (?:any )?"
    r"(?:anything|(?:code )?changes|(?:edits|code|files|behaviou?r|or \w+)\W*(?:$|,))",
    r"^\S+ (?:not )?\w+ tests\W*$|\b(?:only|just) (?:tell|explain|answer|plan|review|list)\b",
])  # fmt: skip
# One thing ("the commit", "setup.py"), as opposed to a kind of thing ("commits").
_PARTICULAR = (
    r"^\W*(?:the|an?|my|our|your|other|both|some|any|it|i|we|you)\b|anything|\b\d+\b|@"
    r"|\b(?:in|on|to|for|from|of) (?:the|an?|our)\b"
    r"|\w\.(?:py|[jt]sx?|go|rs|rb|java|md|json|ya?ml|toml|css|html|sh|lock)\b"
)
# "Remember, it runs twice" and "remember that we want it exact" put the agent right about the task in hand.
_REMINDER = r"^remember,|\b(?:should|want|need|will|trying|using|working)\b"
_BEHAVIOUR = r"\b(?:return|throw|raise|show|display|hide|block|retry|send|render|accept|allow)(?:ing)?\b"
_TASK = (
    r"(?:^|\b(?:can|could|would) you (?:please )?|\blet'?s |\bi(?: want|'d like| need)(?: you)? to )"
    r"(?:add|write|create|build|implement|refactor|fix|make(?! sure)|change|update|remove|rename|move|migrate"
    r"|generate|review|convert|replace|investigate|debug|explain|design|rewrite|analy[sz]e|find|read|look)\b"
    r"|\b(?:can|could|would) you\b"
)
_EVERYWHERE = (
    r"(?i)\b(?:in|for|across) (?:all|every|any)(?: of)?(?: my)? (?:project|repo)|^(?:remember )?globally\b"
)
_WORK = (WORKFLOW, SURE_TOOL, STYLE, CONDUCT)  # topics that are hardly ever the product
_SHORT = 120  # characters; a longer correction explains a case
_CLAUSE = 10  # words; with more, a clause explains a case or has run into the next sentence
_ASIDE = 15  # characters beside the rules, as in "Looks good."


class Setting(NamedTuple):
    """What else the prompt holds, beside a sentence."""

    alone: bool  # nothing but more rules
    task: bool  # a task, or so much text that it discusses one: the sentence may be its requirement
    long: bool  # so much text
    listed: bool  # the sentence is an item of a list, of requirements or of answers


_ALONE = Setting(alone=True, task=False, long=False, listed=False)


def is_errand(sentence: str) -> bool:
    """Tell whether a sentence says "remember to" of something that is to be done once."""
    return bool(re.search(_ERRAND, sentence)) and not re.search(LASTING_WORDS, sentence, re.IGNORECASE)


def _asked_to_remember(text: str) -> re.Match[str] | None:
    return None if is_errand(text) else re.match(_REMEMBER, text)


def as_entry(sentence: str) -> str:
    """Return the sentence without the words that only lead up to it."""
    text = re.sub(FILLER, "", sentence)
    if polite := re.match(POLITE, text):
        return text[polite.end() :].rstrip("?")
    asked = _asked_to_remember(text)
    return text[asked.end() :] if asked else text


def _bare(text: str) -> str:
    text = re.sub(rf"`({TOOL})[^`]*`", r"\1", text)  # a command stands for its tool
    plain = unquoted(text).replace("’", "'").replace("*", "").lower()
    # After these words, "here" means the project.
    return re.sub(rf"({TOOL}|^we use \S+|convention|rule) here\b", r"\1", plain)


def _is_general_correction(bare: str) -> bool:
    found = next(filter(None, (re.search(form, bare) for form in _CORRECTIONS)), None)
    if not found or len(bare) > _SHORT:
        return False
    about = found["about"].split(",")[0]
    return len(about.split()) <= _CLAUSE and not re.search(_PARTICULAR, about)


def _has(text: str, *patterns: str) -> bool:
    return any(re.search(pattern, text) for pattern in patterns)


def _habit_lasts(bare: str, setting: Setting) -> bool:
    """Tell whether a sentence with "always", "prefer" or the like is about the work, and not the product."""
    if _has(bare, *_WORK):
        return not (setting.long and setting.listed)
    if len(bare.split()) <= 2:
        return False  # an answer to a question, which says nothing without it
    if _has(bare, _WISH):
        return setting.alone and _has(bare, _CHOICE)
    is_craft, is_feature = _has(bare, CRAFT), _has(bare, _BEHAVIOUR)
    if setting.alone:
        return is_craft or not is_feature
    return is_craft and not (is_feature or setting.long or (setting.task and setting.listed))


def _correction_lasts(bare: str, setting: Setting) -> bool:
    """Tell whether a correction is about the work. The more the prompt holds, the fewer topics show that."""
    if _has(bare, WORKFLOW, PEEVE, _PACKAGE_MANAGER):
        return True
    if setting.task:
        return False
    if _has(bare, SURE_TOOL, STYLE):
        return True
    return setting.alone and _has(bare, CRAFT) and not _has(bare, _BEHAVIOUR)


def _fact_lasts(said: str, bare: str, setting: Setting) -> bool:
    """Tell whether what follows "remember" is to be kept. In the midst of a chat, it is mostly a reminder."""
    if _has(bare, LASTING_WORDS):
        return _has(bare, *_WORK) or not setting.long
    if setting.long or len(bare.split()) > _CLAUSE or _has(said.lower(), _REMINDER):
        return False
    return setting.alone or _has(bare, *_WORK)


def _is_rule(sentence: str, setting: Setting) -> bool:
    bare = _bare(as_entry(sentence))
    if _has(bare, _PASSING):
        return False
    if _asked_to_remember(said := re.sub(FILLER, "", sentence)):
        return _fact_lasts(said, bare, setting)
    if _has(bare, _DECLARATION):
        return not _has(bare, _FORECAST)
    if _has(bare, _HABIT):
        return _habit_lasts(bare, setting)
    return not setting.listed and _is_general_correction(bare) and _correction_lasts(bare, setting)


def standing_rules(prompt: str) -> list[str]:
    """Return the sentences of a prompt that are standing rules."""
    prompt = prompt.replace("’", "'")
    if not (said := lasting_sentences(prompt)):
        return []
    possible = [each for each in said if _is_rule(each, _ALONE)]
    beside = len(prompt) - sum(len(each) + 1 for each in possible)
    alone, long = beside <= _ASIDE, beside > _SHORT
    task = long or any(re.search(_TASK, _bare(as_entry(each))) for each in own_sentences(prompt))
    items = "\n".join(re.findall(r"(?m)^ *(?:[-*]|\d+[.)]) (.*)", prompt))
    return [each for each in possible if _is_rule(each, Setting(alone, task, long, each in items))]


def correction(sentence: str) -> str:
    """Return the entry that a correction becomes once a second chat repeats it, or "" if it is none."""
    text = re.sub(r"(?i)^you forgot to\b", "Don't forget to", as_entry(sentence))
    text = re.sub(r"(?i) (?:here|again)\b(?=[,.!;]|$)", "", text)
    bare = _bare(text)
    overrules = re.match(r"(?i)no[,.!] (?:use |(?:run|put|write|import) .* (?:with|in|from) )", sentence)
    prohibits = re.match(rf"never|always|{_DONT} forget", bare) or re.search(_PROHIBITION, bare)
    corrects = overrules or prohibits or _is_general_correction(bare)
    return text if corrects and not re.search(_PASSING, bare) else ""


def is_global(sentence: str) -> bool:
    return re.search(_EVERYWHERE, sentence) is not None
