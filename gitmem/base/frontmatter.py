"""The `key: value` header of session files and notes. It is split at the first colon, and is not YAML."""


def split(text: str) -> tuple[dict[str, str], str]:
    """The fields and the body. With no header, or one that never closes, all of it is body."""
    lines = text.lstrip().split("\n")
    end = next((place for place, line in enumerate(lines) if place and line.strip() == "---"), None)
    if lines[0].strip() != "---" or end is None:
        return {}, text
    fields: dict[str, str] = {}
    key = ""
    for line in lines[1:end]:
        if line.lstrip().startswith("- ") and key:
            fields[key] = f"{fields[key]}, {line.strip()[2:]}".lstrip(", ")
        elif ":" in line:
            name, _, value = line.partition(":")
            key = name.strip().lower()
            fields[key] = value.strip()
    return fields, "\n".join(lines[end + 1 :])


def join(fields: dict[str, str], body: str) -> str:
    return (
        "---\n" + "".join(f"{key}: {value}".rstrip() + "\n" for key, value in fields.items()) + "---\n" + body
    )
