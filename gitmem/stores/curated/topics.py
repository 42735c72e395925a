"""Words that show a sentence to be about how work is done, as opposed to what the program does."""

# A project takes one of each group.
RIVALS = """npm pnpm yarn bun, pip uv poetry pipenv pdm, tabs spaces, jest vitest mocha,
    pytest unittest nose, black ruff yapf, eslint biome, maven gradle, webpack vite,
    postgres postgresql mysql sqlite, docker podman"""
TOOL = rf"\b(?:{'|'.join(RIVALS.replace(',', '').split())})(?![\w-])"
# What surrounds every task, and so is seldom a requirement of one.
WORKFLOW = (
    r"\b(?:commit(?:s|ted|ting| messages?| subjects?)|prs|pr (?:title|description)s?|pull requests"
    r"|branch(?:es| names)|(?:to|on) (?:main|master)|force.push\w*|co-authored|attribution|replies|answers"
    r"|without asking)\b"
)
# The workflow, the tools, and the stuff that any program is made of.
CRAFT = (
    rf"{WORKFLOW}|{TOOL}|\b(?:(?:test|comment|docstring|import|export|function|method|variable|name|migration"
    r"|error|secret|log|component|module|script|type|endpoint|handler|exception|config|commit|pr|mock|emoji"
    r"|lint|linter|changelog|package)s?|code|quer(?:y|ies)|dependenc(?:y|ies)|class(?:es)?|push(?:ing)?)\b"
)
