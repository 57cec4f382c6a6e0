"""The parts of a self-contained HTML page. All text is escaped here."""

import base64
import io
from collections.abc import Sequence
from html import escape

from matplotlib.figure import Figure

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 1200px; margin: 2em auto; padding: 0 1em; }
table { border-collapse: collapse; width: 100%; } img { max-width: 100%; }
th, td { text-align: left; vertical-align: top; padding: 4px 8px; border-bottom: 1px solid #ddd; }
.holds { background: #dcecf7; } .fails { background: #fbe3d0; } .unclear { background: #eee; }
.holds, .fails, .unclear { white-space: nowrap; } figure { margin: 2em 0; } pre { overflow: auto; }
.wide { overflow-x: auto; }
"""


def page(title: str, parts: Sequence[str]) -> bytes:
    """Returns a whole page, of parts from the other functions here."""
    head = '<!doctype html><html lang="en"><meta charset="utf-8">'
    head += '<meta name="viewport" content="width=device-width, initial-scale=1">'
    head += f"{element('title', title)}<style>{_STYLE}</style>{element('h1', title)}"
    return "\n".join([head, *parts, "</html>"]).encode()


def element(tag: str, text: str, kind: str = "") -> str:
    """Returns a heading, a paragraph or the like, perhaps of a class."""
    attribute = f' class="{escape(kind)}"' if kind else ""
    return f"<{tag}{attribute}>{escape(text)}</{tag}>"


def table(head: Sequence[str], rows: Sequence[Sequence[str]], verdicts_from: int = 99) -> str:
    """Returns a table. From some column on, a cell's words before its colon are its class."""
    lines = ["".join(element("th", cell) for cell in head)]
    for row in rows:
        kinds = [cell.split(":")[0] * (n >= verdicts_from) for n, cell in enumerate(row)]
        lines.append("".join(map(element, ["td"] * len(row), row, kinds, strict=True)))
    return '<div class="wide"><table>\n<tr>{}</table></div>'.format("\n<tr>".join(lines))


def as_png(figure: Figure) -> bytes:
    """Returns a figure as a PNG file."""
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=100)
    return picture.getvalue()


def picture(png: bytes, caption: str) -> str:
    """Returns a picture that is held in the page itself, with its caption."""
    image = f'<img src="data:image/png;base64,{base64.b64encode(png).decode()}"'
    return f'<figure>{image} alt="{escape(caption)}">{element("figcaption", caption)}</figure>'


def folded(summary: str, text: str) -> str:
    """Returns preformatted text that is hidden until it is clicked on."""
    return f"<details>{element('summary', summary)}{element('pre', text)}</details>"
