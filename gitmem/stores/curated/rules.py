"""Telling, without a model, whether a sentence is a standing rule: one that holds in later chats too.

Few forms are sure enough to be learned at once: words that say that it lasts, an order about the style of
commits, and an order with two of three signs (a firm word, a topic of the work, a prompt of its own).
Any other order is held until a second chat repeats it. A sentence tied to the moment is never a rule.
"""

import re

from gitmem.stores.curated.statements import POLITE, lasting_sentences, unquoted
from gitmem.stores.curated.topics import COMMIT_STYLE, CONDUCT, CONSENT, CRAFT, PEEVE, TOOL, WORK

FILLER = (
    r"(?i)^(?:#(?=[a-z]))?"  # in some clients, "#" once added a line to memory
    r"(?:(?:ok(?:ay)?|and|but|also|so|oh|ugh|hey|nope|yes|yeah|btw|fyi|note|actually|please|pls|thanks"
    r"|absolutely|no(?! +(?!don'?t|do not|never|use|stop|we |please)\w)|again(?=[,:])"
    r"|(?:important|rule|reminder|one (?:more )?thing)(?=:))\b(?!-\w)[^\w`*\"“]+)*"
)
LASTING_WORDS = (
    r"\b(?:always|never|ever|every|each time|whenever|from now on|going forward|future|next time|prefer"
    r"|before (?:each|any|\w+ing)|in (?:this|all|any) (?:repo|project|codebase))"
)
# A bare "remember you have a debugger" is a nudge, and not a request to keep anything.
_REMEMBER = (
    r"(?i)^(?:remember(?: that| this(?=[,:])|[,:]|(?= (?:i prefer|we use|my|our)\b)"
    rf"| to(?= .*(?:always|never|every|prefer|call me|answer|reply|{TOOL})))|запомни)"
    r"[,:]? (?!(?:when|what|how|why|where|for|and|so|is)\b)"
)
# "Remember to run the tests" is a step of the task in hand. A choice of tool or manner is not.
_ERRAND = (
    r"(?i)\bremember,? (?:not )?to (?!(?:not )?(?:use|prefer|avoid|call me|answer|reply|respond|speak)\b)"
)
_PROJECT = r"(?:repo|repository|project|codebase)"
_DONT = r"(?:don'?t|do not)"
_OPENING = (
    r"^(?:(?:in|for|across|when|before|after|globally)\b[^,]{0,60}, )?"
    r"(?:make sure (?:to|you) |i (?:want|need) you to )?"
)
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

# Words that say that it lasts.
_DECLARATION = "|".join([
    # Late in a long sentence, "from now on" tells how the result of a request is to behave.
    rf"{_OPENING}(?:\S+ ){{0,3}}from now on\b|^(?:[^\s,]+ ){{1,9}}from now on\W*$",
    r"^as a rule\b(?! of)|, ever\W*$|^(?:всегда|никогда|впредь) ",
    rf"^(?:{_ONWARD}|in (?:the )?future)\b"
    r"(?![^,]*,?[^,]*\b(?:i(?! want you|'d like you)|it|we(?! should| must| use))\b)",
    rf"^(?:i want you to|use|always|never|{_DONT}) .* {_ONWARD}\W*$",
    rf"^in (?:this|all my) {_PROJECT}s?(?:,? (?:we (?!want|need|ha|are|can)|use|always|never)"
    r"|, (?:all|every|\w+s ))",
    # "Use the subagent to list the routes in this project" is a request to act.
    rf"^(?:we |{_DONT} |(?!.*\b(?:to|so that) \w))use .* in this {_PROJECT}",
    r"^our (?:\w+ )?(?:convention|policy|rule) is\b",
])  # fmt: skip
# "From now on we are in beta" and "In future the page will scroll" say what is to come, not what to do.
_FORECAST = (
    rf"^(?:(?:{_ONWARD}|in (?:the )?future|next time),? )?"
    r"(?:(?:i|we|it)(?:'m|m|'re|'s|'ll| am| are| is| will| gonna)|the|let'?s|users?)\b|\b(?<!you )will\b"
)
# An order with a firm word, or a choice that has been made.
_FIRM = "|".join([
    rf"{_OPENING}(?:(?:we|you) (?:should|must|need to|have to) )?(?:always|never|{_DONT} ever)"
    rf" (?!{_REPORTING})",
    r"^(?:make sure to )?(?:run|use|ask|check|update|sign) .*\b(?:every|each|all) (?:commit|push|pr)s?\W*$",
    r"^(?:i (?:\w+ly )?|(?:we|you) should )?prefer (?!the |option ).* over ",
    r"^we(?:'ve| have)? (?:(?:decided|agreed) (?:to|on)|switched from|use \S+(?: for|,? not)) ",
    r"^use (?:p?npm|yarn|bun|uv|poetry),? (?:not|never|instead of|rather than) ",
])  # fmt: skip
# A habit or a wish. Most describe the product.
_HABIT = "|".join([
    rf"^we (?:always|never) (?!{_REPORTING})|^we (?:{_DONT} |only )?use (?!the|an?\b|@)",
    r"^(?:whenever|every time|each time) you\b(?:[^,]*, (?!(?:i|it|the|you)\b)|.* (?:ask|tell|warn) me\b)",
    r"^i (?:\w+ly )?prefer (?!(?:\w|an|the|option|your|to)\b)|^i (?:always|never) (?:want|use)",
    r"^(?:we|you) should prefer |^next time,? (?!(?:i|it|we|the|let'?s)\b)",
])  # fmt: skip
_PROHIBITION = (
    rf"{_OPENING}(?:(?:you must (?:not|never)|{_DONT}|i told you not to|(?:stop|quit)(?= \w+ing\b))"
    rf" (?!{_ONE_STEP}|\w+ with )[\w-]+|avoid|only use|no(?= [\w -]+ in (?:{WORK})))(?P<about> .+)"
)
_CORRECTIONS = (
    _PROHIBITION,
    rf"^(?:no(?: more)?|{_DONT}) (?={PEEVE})(?P<about>.+)",
    rf"^use (?=.*(?:{TOOL}|\w\.\w))(?P<about>\S+ (?:not|never|instead of|rather than) \S+)"
    r"(?: or \S+)?\W*$",
    # A rule is about a kind of thing. "Config name must be set" is a pasted error.
    rf"^(?!you )(?=(?:\S+ ){{0,3}}(?:{CRAFT}))(?=(?:all|every|each) |(?:\S+ ){{0,3}}(?:\w+s|code) )"
    r"(?P<about>(?:[\w-]+ ){1,4}?)(?:must|ha(?:ve|s) to)"
    r" (?!be \w+ing\b|be able|have \w+(?:ed|en)\b|(?:be )?(?:go|pass|work|green|fix|remov|updat)\w*\W*$)",
    rf"^(?=(?:all|every|each) (?:\S+ )?(?:{CRAFT})|{COMMIT_STYLE}|branch names)(?P<about>(?:\S+ ){{1,3}})"
    r"(?:should|needs?) (?!to )",
    r"^you must use(?P<about> .+)",
    r"^(?:you must (?:run|ask)|ask)\b.* before (?P<about>(?:you )?(?:commit|push|add|install|delet|merg).*)",
)

# What ties a sentence to its moment, or shows that the user does not assert it.
_PASSING = "|".join([
    r"\b(?:here|there(?! is| are)|above|below|myself|i'?ll|i think|i guess|maybe|might|says?(?! _)|said)\b",
    rf"\b(?:this|these|those)\b(?! {_PROJECT}|[^:]*: \S)",
    r"(?:^|\b(?:in|on|for|of|to|with|from) |^(?:\S+ ){1,2}?(?:use |do )?)that\b(?! you)",
    r"\b(?:always|never|ever|do not) \w+ (?:it|them|that)\b|^(?:\S+ ){0,2}(?:use )?(?:it|them)\b",
    # "Don't change other pages" and "don't break existing features" only bound the task.
    rf"^{_DONT} (?:\w+ (?:any |the )?(?:other|current|rest of)|break (?:any |the )?existing)\b",
    r":$|#\d|\b(?:lines?|comments?|options?|steps?|items?|pr|phase|task) \d|\[private\]",
    r"^(?:always|never) \w+ \w\W*$",  # "always variant 3" picks from the agent's list
    # A request to act, after the part that looked like a rule.
    r"(?:[,;]| -) (?:(?:so|and|but) )?(?:please (?!don'?t|do not|never|always)\w"
    r"|(?:can|could|would) you|(?:let'?s|just|is|are|why)\b"
    r"|only \w+\W*$|(?:migrate|replace|fix|remove|delete|change|update) (?:it|that)\b)| - \w+ the ",
    r"^we .*[,;] .*\b(?:it|them|that)\b|^we (?!should|must).* in \S+\.\w{1,4}\b",
    rf"^{_DONT} .*\w (?:just|only) (?!once|for)\w",  # "don't write code just explain"
    # A declaration of nothing.
    rf"^(?:{_ONWARD}|next time|in (?:the )?future)\W*$",
    # "Don't change anything" asks for an answer in place of an edit.
    r"(?<!always )\b(?:add|creat|chang|edit|modify|touch|writ|mak|fix|commit|push|run)(?:e|ing)? (?:any )?"
    r"(?:anything|(?:code )?changes|(?:edits|code|files|behaviou?r|or \w+)\W*(?:$|,))",
    rf"^{_DONT} (?:(?:write|show me) (?:the |any )?)?code\b(?! .*{CONSENT})",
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
_EVERYWHERE = (
    r"(?i)\b(?:in|for|across) (?:all|every|any)(?: of)?(?: my)? (?:project|repo)|^(?:remember )?globally\b"
)
_SHORT = 120  # characters; a longer order explains a case
_LONG = 200  # characters, for the surest orders
_CLAUSE = 10  # words; with more, a clause explains a case or has run into the next sentence
_ASIDE = 15  # characters beside the rules, as in "Looks good."
_BRIEF = 300  # characters beside the rules; more make a brief, and the orders in it are its requirements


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


def _is_rule(sentence: str, beside: int) -> bool:
    """Tell whether a sentence is surely a rule, in a prompt that has `beside` characters of other text."""
    said, bare = re.sub(FILLER, "", sentence), _bare(as_entry(sentence))
    if _has(bare, _PASSING):
        return False
    if _has(bare, _DECLARATION):
        return not _has(bare, _FORECAST)
    alone = beside <= _ASIDE and 2 < len(bare.split()) <= _CLAUSE
    firm = _has(bare, _FIRM)
    if _asked_to_remember(said) and not firm:
        return alone and not _has(said.lower(), _REMINDER)
    needs_consent = _has(bare, rf"^(?:{_DONT}|never|stop) .*{CONSENT}")
    if needs_consent or (firm and _has(bare, WORK, CONDUCT)):
        return len(bare) <= _LONG and (beside <= _BRIEF or _has(bare, COMMIT_STYLE))
    if len(bare) > _SHORT or not (firm or _has(bare, _HABIT) or _is_general_correction(bare)):
        return False
    if _has(bare, COMMIT_STYLE):
        return True
    if _has(bare, WORK):
        return beside <= _ASIDE
    # In "don't log removals" or "don't export drafts", the verb alone is no topic.
    is_craft, is_feature = _has(re.sub(rf"^{_DONT} \w+", "", bare), CRAFT), _has(bare, _BEHAVIOUR)
    if firm:
        return alone and (is_craft or not is_feature)
    return alone and is_craft and not is_feature and _is_general_correction(bare)


def standing_rules(prompt: str) -> list[str]:
    """Return the sentences of a prompt that are surely standing rules."""
    possible = [each for each in lasting_sentences(prompt) if _is_rule(each, beside=0)]
    beside = len(prompt) - sum(len(each) + 1 for each in possible)
    return [each for each in possible if _is_rule(each, beside)]


def correction(sentence: str) -> str:
    """Return the entry that an order becomes once a second chat repeats it, or "" if it is none."""
    text = re.sub(r"(?i)^you forgot to\b", "Don't forget to", as_entry(sentence))
    text = re.sub(r"(?i) (?:here|again)\b(?=[,.!;]|$)", "", text)
    bare = _bare(text)
    overrules = re.match(r"(?i)no[,.!] (?:use |(?:run|put|write|import) .* (?:with|in|from) )", sentence)
    reminds = _has(bare, rf"^{_DONT} forget") or _asked_to_remember(re.sub(FILLER, "", sentence))
    orders = _has(bare, _FIRM, _HABIT, _PROHIBITION) or _is_general_correction(bare)
    is_passing = len(bare) > _SHORT or re.search(_PASSING, bare)
    return text if (overrules or reminds or orders) and not is_passing else ""


def held_orders(prompt: str) -> list[str]:
    """Return the sentences that a second chat can make rules. A brief has none: it corrects nobody."""
    said = lasting_sentences(prompt)
    return [each for each in said if len(prompt) - len(each) <= _BRIEF and correction(each)]


def is_global(sentence: str) -> bool:
    return re.search(_EVERYWHERE, sentence) is not None
