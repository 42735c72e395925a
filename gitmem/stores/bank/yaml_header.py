"""Read the YAML frontmatter of plans and notes. Hooks must not import this module, as PyYAML loads slowly."""

import re
from textwrap import dedent

import yaml

from gitmem.base import frontmatter
from gitmem.base.text import one_line

_YAML_CHARS = 10_000  # PyYAML is slow, so a longer field is read as plain text
_FIELD_START = r"(?m)^(?=\w[^:\n]*:)"


def read_fields(header: str) -> dict[str, str]:
    """Return the top-level fields as text, by lower-case name. A list's items are joined by commas.

    In broken YAML each field is read alone, and the broken one as a plain `key: value`.
    """
    # To YAML `tags: #a #b` is a comment, but people who write it mean two tags.
    header = re.sub(r"(?im)^(tags: *)#(?=\w)(.*)", _without_hashes, dedent(header.expandtabs()))
    if fields := _parse(header):
        return fields
    for field in re.split(_FIELD_START, header):
        plain = list(frontmatter.simple_fields(field).items())
        fields.update(_parse(field) or plain[:1])  # any further keys are nested under the first
    return fields


def _without_hashes(field: re.Match[str]) -> str:
    return field[1] + ", ".join(re.findall(r"[^\s#,]+", field[2]))


def _parse(text: str) -> dict[str, str]:
    try:
        # BaseLoader leaves every value a string, so that a tag such as `no` or `1.10` keeps its spelling.
        document = yaml.load(text, yaml.BaseLoader) if len(text) <= _YAML_CHARS else None
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        return {}
    if not isinstance(document, dict):
        return {}
    return {key.lower(): _as_text(value) for key, value in document.items()}


def _as_text(value: object) -> str:
    items = value if isinstance(value, list) else [value]
    return one_line(", ".join(dict.fromkeys(item for item in items if isinstance(item, str))))
