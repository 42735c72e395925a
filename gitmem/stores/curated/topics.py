"""Words that show a sentence to be about how work is done, as opposed to what the program does."""

# A project takes one of each group.
RIVALS = """npm pnpm yarn bun, pip uv poetry pipenv pdm, tabs spaces, jest vitest mocha,
    pytest unittest nose, black ruff yapf, eslint biome, maven gradle, webpack vite,
    postgres postgresql mysql sqlite, docker podman"""
TOOL = rf"\b(?:{'|'.join(RIVALS.replace(',', '').split())})(?![\w-])"
# Without the names that are as often a colour or a part of a page.
SURE_TOOL = rf"(?!black|tabs|spaces|nose){TOOL}"
# What surrounds every task, and so is seldom a requirement of one.
WORKFLOW = (
    r"\b(?:commit(?:s|ted|ting| messages?| subjects?)|prs|pr (?:title|description)s?|pull requests"
    r"|branch(?:es| names)|(?:to|on) (?:main|master)|force.push\w*|co-?author(?:ed)?|attribution"
    r"|replies|answers|without asking)\b"
)
# The workflow, the tools, and the stuff that any program is made of.
CRAFT = (
    rf"{WORKFLOW}|{TOOL}|\b(?:(?:test|comment|docstring|import|export|function|method|variable|name|migration"
    r"|error|secret|log|component|module|script|type|endpoint|handler|exception|config|commit|pr|mock|emoji"
    r"|lint|linter|changelog|package)s?|code|quer(?:y|ies)|dependenc(?:y|ies)|class(?:es)?|push(?:ing)?)\b"
)
# What agents put into any code or text, and users object to wherever they see it.
PEEVE = r"\b(?:emojie?s?|em.?dash(?:es)?)\b"
# Manners and conventions. Unlike "error" or "name", these words seldom mean a part of the product.
STYLE = (
    rf"{PEEVE}|\b(?:semicolons|inline styles|type (?:hints|annotations)|docstrings|abbreviations|summaries"
    r"|(?:relative|absolute|wildcard) imports|(?:named|default) exports|try.(?:except|catch)|exceptions"
    r"|apologi[sz]\w+|conventions?|secrets|api keys|credentials|sudo|no-verify|pre-commit|mocks|fallbacks"
    r"|hard.?cod\w+|logging|jargon|stop asking|(?:add|leav|writ)\w* (?:\w+ )?comments)\b"
)
# What the agent does while it works, and a program does not.
CONDUCT = (
    r"\b(?:commit|push|rebase|squash|lint|show (?:\w+ )?diffs?|worktrees?|venv"
    r"|(?:project|working|correct|right) directory"
    r"|(?:ask|tell|warn|show|give) me|let me know|(?:run|write|add) (?:\w+ ){0,2}tests|make sure you)\b"
    r"|^when (?:working|writing|editing|running)\b|\byour work\b"
)
