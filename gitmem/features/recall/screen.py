"""Fitting lines to a screen, for `show` on a terminal and for the browser: styles, tables and wrapping."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from rich.cells import cell_len, chop_cells

from gitmem.features.recall.reading import Line

Row = list[tuple[str, str]]  # the pieces of one row of the screen, each with its style as Rich names it

_STYLES = {"heading": "bold yellow", "fact": "dim", "aside": "dim", "code": "cyan", "typed": "", "prose": ""}
_INLINE = r"(`[^`]+`)|(?<![\w*/])\*\*(?![\s/,.])((?:`[^`]+`|[^*`])+?)(?<![\s/])\*\*(?![\w*])"
_HANGING = r" *(?:[-*+>] |\d+[.)] )?"  # what a wrapped line's later rows are indented past
_NARROWEST = 8  # columns left for a table's cell


def rows(lines: Iterable[Line], width: int) -> Iterator[Row]:
    width = max(width, 10)
    for is_table, group in groupby(lines, _is_table_row):
        if is_table:
            yield from _table(list(group), width)
        else:
            for line in group:
                yield from _line(line, width)


def _is_table_row(line: Line) -> bool:
    text = line.text.strip()
    return line.kind in ("prose", "aside") and not line.label and text.startswith("|") and text.endswith("|")


def _inline(text: str, style: str) -> Row:
    """Colour the code spans, and turn the asterisks of bold text into a style."""
    pieces = re.split(_INLINE, text) if "`" in text or "**" in text else [text]
    styles = (style, f"{style} cyan", f"{style} bold")
    return [(piece, styles[place % 3]) for place, piece in enumerate(pieces) if piece]


def _line(line: Line, width: int) -> Iterator[Row]:
    text, style = line.text.expandtabs(4), _STYLES[line.kind]
    if line.kind in ("prose", "aside"):
        # In a reply that was stored on one line, a heading runs on into its paragraph.
        is_heading = re.match(r" *#+ ", text) and len(text) <= width
        pieces = _inline(text, f"{style} bold" if is_heading else style)
    else:
        pieces = [(text, style)]
    if line.label:
        label_style = {"typed": "bold green", "prose": "bold blue"}.get(line.kind, style)
        pieces.insert(0, (f"{line.label}:{' ' if text else ''}", label_style))
    hanging = 2 if line.label else len(re.findall(_HANGING, text[:width])[0])
    return _wrapped(pieces, width, min(hanging, width // 2))


def _text(row: Row) -> str:
    return "".join(text for text, _ in row)


def _wrapped(pieces: Row, width: int, hanging: int = 0) -> Iterator[Row]:
    text, start, indent = _text(pieces), 0, 0
    waiting = pieces[::-1]
    while True:
        window, room = text[start : start + width + 1], width - indent
        if start + len(window) == len(text) and cell_len(window) <= room:
            break
        fits = room if window.isascii() else max(len(chop_cells(window, room)[0]), 1)
        space = window.rfind(" ", fits // 2, fits + 1)
        yield [(" " * indent, ""), *_take(waiting, space if space > 0 else fits)]
        if space > 0:
            _take(waiting, 1)
        start, indent = start + (space + 1 if space > 0 else fits), hanging
    yield [(" " * indent, ""), *reversed(waiting)]


def _take(waiting: Row, length: int) -> Row:
    """Remove and return the next `length` characters of the pieces, which wait in reverse order."""
    taken = []
    while length and waiting:
        text, style = waiting.pop()
        taken.append((text[:length], style))
        if len(text) > length:
            waiting.append((text[length:], style))
        length -= len(taken[-1][0])
    return taken


def _table(lines: list[Line], width: int) -> Iterator[Row]:
    """Line up the columns, and wrap the cells of the widest. A table that cannot fit stays as it is."""
    indent, style = lines[0].text.partition("|")[0].expandtabs(4), _STYLES[lines[0].kind]
    texts = [re.split(r"(?<!\\)\|", line.text.expandtabs(4).strip()[1:-1]) for line in lines]
    columns = len(texts[0])
    room = width - len(indent) - 3 * (columns - 1)
    has_rule = len(lines) > 1 and re.fullmatch(r"[-|: ]+", lines[1].text)
    if not has_rule or room < _NARROWEST * columns or any(len(row) != columns for row in texts):
        for line in lines:
            yield from _line(line, width)
        return
    header = [_inline(cell.strip(), f"{style} bold") for cell in texts[0]]
    table = [header, *([_inline(cell.strip(), style) for cell in row] for row in texts[2:])]
    widths = [min(max(cell_len(_text(cell)) for cell in column), room) for column in zip(*table, strict=True)]
    while sum(widths) > room:
        widths[widths.index(max(widths))] -= 1
    for cells in table:
        wrapped = [list(_wrapped(cell, size)) for cell, size in zip(cells, widths, strict=True)]
        for depth in range(max(map(len, wrapped))):
            row: Row = []
            for cell, size in zip(wrapped, widths, strict=True):
                part = cell[depth] if depth < len(cell) else []
                row += [(" │ " if row else indent, "dim"), *part, (" " * (size - cell_len(_text(part))), "")]
            yield row[:-1]
        if cells is header:
            yield [(indent + "─┼─".join("─" * size for size in widths), "dim")]
