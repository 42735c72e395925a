"""Telling a Markdown file's prose from its code and comments."""


def prose_lines(text: str) -> list[str]:
    """Return one string for each line: what is left of it without fenced code and HTML comments."""
    lines, fence, commented = [], "", False
    for line in text.replace("\r\n", "\n").replace("\r", "\n").split("\n"):
        bare = line.strip()
        if fence:
            fence = "" if bare.startswith(fence) and not bare.strip(fence[0]) else fence
            line = ""
        elif not commented and bare.startswith(("```", "~~~")) and "`" not in bare.lstrip("`"):
            fence, line = bare[: len(bare) - len(bare.lstrip(bare[0]))], ""
        elif commented or "<!--" in line:
            line, commented = _without_comments(line, commented)
        lines.append(line)
    return lines


def _without_comments(line: str, commented: bool) -> tuple[str, bool]:
    """Return the rest of a line, and whether a comment is open at its end."""
    kept = ""
    while True:
        before, mark, line = line.partition("-->" if commented else "<!--")
        kept += "" if commented else before
        if not mark:
            return kept, commented
        if not commented and kept.count("`") % 2:  # the mark is inline code
            kept += mark
        else:
            commented = not commented
