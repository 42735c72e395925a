"""Bars of MRR, as SVG."""

from html import escape

LEFT, WIDTH, ROW = 170, 400, 22


def svg(scores):
    """`scores` maps each data set to the MRR of each system."""
    shapes, y = [], 6
    for data_set, systems in scores.items():
        y += ROW
        shapes.append(
            f'<text x="12" y="{y}" font-weight="bold">{escape(data_set)}: MRR of the right session</text>'
        )
        for name, value in systems.items():
            y += ROW
            colour, width = "#1f6feb" if name.startswith("gitmem") else "#9aa4af", round(value * WIDTH)
            shapes += [
                f'<text x="{LEFT - 8}" y="{y}" text-anchor="end">{escape(name)}</text>',
                f'<rect x="{LEFT}" y="{y - 13}" width="{width}" height="16" fill="{colour}"/>',
                f'<text x="{LEFT + width + 6}" y="{y}">{value:.3f}</text>',
            ]
        y += ROW // 2
    size = f'width="{LEFT + WIDTH}" height="{y + 6}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *shapes, "</svg>\n"])
