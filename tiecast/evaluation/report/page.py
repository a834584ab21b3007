"""The report as one HTML file that runs no script and asks for nothing from outside."""

from collections.abc import Sequence
from html import escape
from importlib.resources import files

from tiecast.evaluation.report.outline import Plot, Section, Table, shown
from tiecast.evaluation.report.plots import as_svg

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>tiecast evaluation</title>
<style>{style}</style>
<main>
<h1>tiecast evaluation</h1>
<p class="inputs">{inputs}</p>
{conclusion}
<nav>{contents}</nav>
{sections}
</main>
</html>
"""


def as_page(inputs: Sequence[str], sections: Sequence[Section]) -> str:
    return _PAGE.format(
        style=files("tiecast.evaluation.report").joinpath("style.css").read_text(encoding="utf-8"),
        inputs=escape(", ".join(inputs)),
        contents="".join(
            f'<a href="#section-{number}">{escape(section.title)}</a>'
            for number, section in enumerate(sections[1:], 1)
        ),
        conclusion=_section(0, sections[0]),
        sections="\n".join(_section(*numbered) for numbered in enumerate(sections[1:], 1)),
    )


def _section(number: int, section: Section) -> str:
    tables = "".join(_table(part) for part in section.parts if isinstance(part, Table))
    plots = "".join(
        _figure(part) for part in section.parts if isinstance(part, Plot) and part.visible_lines()
    )
    text = f"<p>{escape(section.text)}</p>" if section.text else ""
    points = "".join(f"<li>{escape(point)}</li>" for point in section.points)
    return (
        f'<section id="section-{number}"><h2>{escape(section.title)}</h2>{text}'
        f'{points and f"<ul>{points}</ul>"}{tables}<div class="plots">{plots}</div></section>'
    )


def _table(table: Table) -> str:
    styles = [' class="prose"' if is_prose else "" for is_prose in table.prose_columns()]

    def row(tag: str, cells: Sequence[str]) -> str:
        styled = zip(styles, map(escape, cells), strict=True)
        return f"<tr>{''.join(f'<{tag}{style}>{cell}</{tag}>' for style, cell in styled)}</tr>"

    body = "".join(row("td", list(map(shown, cells))) for cells in table.rows)
    return (
        f'<figure><figcaption>{escape(table.caption)}</figcaption><div class="table" tabindex="0">'
        f"<table><thead>{row('th', table.header)}</thead><tbody>{body}</tbody></table>"
        "</div></figure>"
    )


def _figure(plot: Plot) -> str:
    return f"<figure><figcaption>{escape(plot.caption)}</figcaption>{as_svg(plot)}</figure>"
