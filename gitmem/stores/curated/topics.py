"""Words that show a sentence to be about how work is done, as opposed to what the program does."""

# A project takes one of each group.
RIVALS = """npm pnpm yarn bun, pip uv poetry pipenv pdm, tabs spaces, jest vitest mocha,
    pytest unittest nose, black ruff yapf, eslint biome, maven gradle, webpack vite,
    postgres postgresql mysql sqlite, docker podman"""
TOOL = rf"\b(?:{'|'.join(RIVALS.replace(',', '').split())})(?![\w-])"
# The workflow, the tools, and the stuff that any program is made of. Products use these words too.
CRAFT = (
    r"\b(?:commit(?:s|ted|ting| messages?| subjects?)|prs|pr (?:title|description)s?|pull requests"
    r"|branch(?:es| names)|(?:to|on) (?:main|master)|force.push\w*|co-?author(?:ed)?|attribution"
    r"|replies|answers|without asking)\b"
    rf"|{TOOL}|\b(?:(?:test|comment|docstring|import|export|function|method|variable|name|migration"
    r"|error|secret|log|component|module|script|type|endpoint|handler|exception|config|commit|pr|mock|emoji"
    r"|lint|linter|changelog|package)s?|code|quer(?:y|ies)|dependenc(?:y|ies)|class(?:es)?|push(?:ing)?)\b"
)
# What agents put into any code or text, and users object to wherever they see it.
PEEVE = r"\b(?:emojie?s?|em.?dash(?:es)?)\b"
# How commits are worded and credited, which is the same for every task.
COMMIT_STYLE = r"\b(?:co.?author\w*|attribution|commit (?:messages|subjects)|pr (?:title|description)s)\b"
# What an agent does as it works. Only "always" or "never" before it shows that no single task is meant.
CONDUCT = (
    r"\b(?:always|never|ever) (?:try (?:to )?|re-?)?(?:test|verify|think|plan|assume|guess|hard.?code|import"
    r"|compile|build|mock|work.?around|take shortcuts|skip\w* (?:\w+ )?tests"
    r"|(?:\w+ly )?(?:ignore|swallow) errors|(?:tell|ask|give|warn) me)\b"
    r"|\byour (?:work|code|changes|commands)\b"
)
# An act that waits for the user's word.
CONSENT = (
    r"\b(?:unless (?:i|we)(?: have|'ve)? (?:\w+ly )?(?:ask|tell|told|say|specif|agree|approv|confirm|request)"
    r"|without (?:my (?:\w+ )?(?:approval|permission|confirmation|consent|request|ok)"
    r"|(?:asking|checking with) me))"
)
# The way of working, in words that seldom mean a part of the product.
WORK = "|".join([
    COMMIT_STYLE,
    PEEVE,
    rf"(?!black|tabs|spaces|nose){TOOL}",
    r"\b(?:use|with|prefer) (?:tabs|spaces|black)(?!\s+(?!in|for|over|not|inst)\w)",
    # Git.
    r"\b(?:commit(?:s|ting)?|push(?:ing)?(?! notif)|rebase|squash|prs|pull requests|branch names|worktrees"
    r"|(?:to|on|into) (?:main|master)(?!\s+(?!branch|without|directly|unless)\w)|no-verify)\b",
    # Checks.
    r"\b(?:lint(?:er|ing)?|formatter|(?:run|write) (?:\w+ ){0,2}tests|tests (?:\w+ ){1,3}run|venv|sudo)\b",
    # Style.
    r"\b(?:semicolons|inline styles|type (?:hints|annotations)|docstrings|abbreviations|mocks|jargon"
    r"|(?:relative|absolute|wildcard) imports|(?:named|default) exports|try.(?:except|catch)"
    r"|(?:add|leav|writ)\w* (?:\w+ )?comments|for logging|changelog"
    r"|secrets|log (?:tokens|passwords|credentials))\b",
    # Manners.
    r"\b(?:ask (?:me|before)|without (?:asking|my)|apologi[sz]\w+)\b",
])  # fmt: skip
