"""The header between `---` lines at the top of a Markdown file, and a quick reader for its fields."""


def split_header(text: str) -> tuple[str, str]:
    """Return the header's text and the body. With no header, or one that never closes, all of it is body."""
    lines = text.lstrip().split("\n")
    end = next((place for place, line in enumerate(lines) if place and line.strip() == "---"), None)
    if lines[0].strip() != "---" or end is None:
        return "", text
    return "\n".join(lines[1:end]), "\n".join(lines[end + 1 :])


def simple_fields(header: str) -> dict[str, str]:
    """Return each `key: value` line, split at its first colon. Session headers have this form, not YAML."""
    fields: dict[str, str] = {}
    key = ""
    for line in header.split("\n"):
        if line.lstrip().startswith("- ") and key:
            fields[key] = f"{fields[key]}, {line.strip()[2:]}".lstrip(", ")
        elif ":" in line:
            name, _, value = line.partition(":")
            key = name.strip().lower()
            fields[key] = value.strip()
    return fields


def split(text: str) -> tuple[dict[str, str], str]:
    """Return a session file's fields and its body."""
    header, body = split_header(text)
    return simple_fields(header), body


def join(fields: dict[str, str], body: str) -> str:
    header = "".join(f"{key}: {value}".rstrip() + "\n" for key, value in fields.items())
    return f"---\n{header}---\n{body}"
