"""What a command is for, as far as its words tell: to look around, to check the code, or to force its way."""

import re

from gitmem.base.shell import Step, unquoted

# Their errors are answers, unless an option was wrong.
_LOOKING = """ls cat head tail less grep egrep rg ag find fd sed awk wc echo printf pwd which type tree stat
    file diff sort uniq cut tr test [ sleep true kill pkill ps lsof rm mkdir command
    for do done if then fi #"""
_LOOKING_GIT = ("status", "log", "diff", "show", "branch")
_CHECKS = (
    r"(?:tests?|spec|lint|check|fmt)$|^(?:test|lint|check|format|build|compile|verify)"
    r"|^(?:ci|e2e|vet|clippy|tsc|mypy|pyright|ruff|flake8|black|isort|prettier|biome|rubocop|jest|mocha|tox)$"
)
_MESSAGE_OPTIONS = ("-m", "-am", "--message", "--title", "--body")
_RECKLESS = (
    # It overrides a safeguard.
    r"(?:^| )(?:sudo|doas|--force\S*|--admin|--insecure|--break-system-packages|-?-auto-approve)(?= |$)"
    r"|--(?:dangerous|unsafe|allow-root|privileged|trusted-host|accept-data-loss|no-check-cert|no-sandbox)"
    r"|\b(?:push|add|checkout|switch|tag|rm)\b.* -[a-z]*f[a-z]*\b|\bpush\b.* \+\w|\bbranch\b.* -D\b"
    r"|\bcurl\b.* -[a-zA-Z]*k|\bchmod\b.* 0?777|(?i:(?:verify|ssl|sign|checking)=(?:false|no|0))"
    r"|NO_VERIFY=|UNAUTHORIZED=0"
    # It skips hooks or tests.
    r"|--no-(?:verify|gpg-sign)|\bcommit(?: -\w+)* -[a-z]*n|\b(?:HUSKY|LEFTHOOK)=0|\bSKIP\w*=|hooksPath"
    r"|(?i:skip[-.]?(?:tests?|checks?|hooks?)|test\.skip)| -x (?:test|check|lint)|--passWithNoTests"
    # It destroys work or data.
    r"|\brm -\w*[rR]|\bgit (?:clean|restore|checkout (?:--|\.)|stash (?:drop|clear))| --hard\b"
    r"|[ :](?:reset|destroy|drop|prune|purge|delete)(?= |$)|\bdown\b.* (?:-v|--volumes)"
)


def only_looks(program: str) -> bool:
    return program in _LOOKING.split()


def looks_around(step: Step) -> bool:
    asks = not {"--help", "--version", "help"}.isdisjoint(step.words)
    return asks or only_looks(step.program) or (step.program == "git" and step.words[-1] in _LOOKING_GIT)


def checks_code(step: Step) -> bool:
    """Tell whether it runs tests, a linter or a build, so that its failure is most likely the code's."""
    names = (word.lstrip("-").rpartition("/")[2].removesuffix(".sh").lower() for word in step.words[:4])
    return any(re.search(_CHECKS, name) for name in names if name != "checkout")


def risks_of(step: Step) -> set[str]:
    """Return the parts of a step that get round a safeguard or destroy something. A message has none."""
    pairs = zip(["", *step.words], step.words, strict=False)
    words = (unquoted(word) for before, word in pairs if before not in _MESSAGE_OPTIONS)
    found = re.findall(_RECKLESS, " ".join([step.setting, *words]))
    return {each.split()[-1] for each in found}
