"""A report as one HTML page that needs no other file and runs no script."""

import base64
import html
import re
from collections.abc import Iterable, Iterator, Sequence

from vrworkbench import __version__
from vrworkbench.review.clashes import Clash
from vrworkbench.review.measuring import length_text, value_text
from vrworkbench.review.planning.wording import CAVEAT, blocked_lines, step_lines
from vrworkbench.review.report import Report, authors, feature_words
from vrworkbench.scene.findings import Finding

MOST_ROWS = 1000  # of a list on the page; the CSV has them all

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 16px/1.45 system-ui, sans-serif; color: #1d2228 }
body { max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
h1 { margin-bottom: 0 } h2 { margin-top: 2.2rem; border-bottom: 1px solid #c9ced4 }
h1, td, li, figcaption { overflow-wrap: anywhere }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; vertical-align: top; padding: .3rem .8rem .3rem 0 }
tr { border-bottom: 1px solid #e4e7ea }
td:first-child, .value { white-space: nowrap; font-variant-numeric: tabular-nums }
.pictures { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(24rem, 100%), 1fr)) }
.pictures { gap: 1rem; margin: 1rem 0 } .wide { grid-template-columns: 1fr }
figure { margin: 0; break-inside: avoid }
img { width: 100%; border-radius: 4px } figcaption, .quiet { color: #59616b; font-size: .9rem }
.omission { background: #fff3d6; padding: .5rem .8rem; border-radius: 4px }
"""


def report_page(report: Report) -> str:
    body = "\n".join((*_summary(report), *_findings(report), *_clashes(report), *_plan(report)))
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta name="generator" content="vrworkbench {__version__}">\n'
        f"<title>Design review: {_escaped(report.title)}</title>\n<style>{_STYLE}</style>\n</head>\n"
        f"<body>\n{body}\n</body>\n</html>\n"
    )


def _escaped(text: str) -> str:
    return html.escape(re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", text))


def _text(text: str) -> str:
    """A user's words, kept from turning the direction of those round them."""
    return f"<bdi>{_escaped(text)}</bdi>"


def _count(number: int, one: str, several: str = "") -> str:
    return f"{number:,} {one if number == 1 else several or one + 's'}"


def _table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    if rows:
        yield f"<table>\n<tr>{''.join(f'<th>{cell}</th>' for cell in head)}</tr>"
        yield from (f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows[:MOST_ROWS])
        yield "</table>"
    yield from _remainder(len(rows))


def _list(tag: str, lines: Sequence[str]) -> Iterator[str]:
    yield from (f"<{tag}>", *(f"<li>{_escaped(line)}</li>" for line in lines[:MOST_ROWS]), f"</{tag}>")
    yield from _remainder(len(lines))


def _remainder(count: int) -> Iterator[str]:
    if count > MOST_ROWS:
        yield f'<p class="quiet">{count - MOST_ROWS:,} more are in the CSV file.</p>'


def _value(text: str) -> str:
    return f'<span class="value">{text}</span>'


def _figures(report: Report, captions: Iterable[tuple[str, str]], wide: bool = False) -> Iterator[str]:
    figures = [
        f'<figure><img alt="{key}" '
        f'src="data:image/jpeg;base64,{base64.b64encode(report.pictures[key]).decode()}">'
        f"<figcaption>{caption}</figcaption></figure>"
        for key, caption in captions
        if key in report.pictures
    ]
    if figures:
        yield from (f'<div class="pictures{" wide" * wide}">', *figures, "</div>")


def _summary(report: Report) -> Iterator[str]:
    facts = [_count(sum(part.finish != "bench" and not part.control for part in report.scene.parts), "part")]
    for clashes, when in ((report.clashes, ""), (report.assembled_clashes, " when assembled")):
        facts += [] if clashes is None else [_count(len(clashes), "clash", "clashes") + when]
    facts.append(_count(len(report.findings), "finding"))
    if plan := report.plan:
        facts.append(
            f"the plan frees {len(plan.order):,} of {len(plan.order) + len(plan.blocked):,} loose parts"
        )
    yield f"<h1>Design review: {_text(report.title)}</h1>"
    yield f'<p class="quiet">{_escaped(report.written)}</p>\n<p>{"; ".join(facts)}.</p>'
    yield from (f'<p class="omission">{_escaped(omission)}</p>' for omission in report.omissions)
    yield from _figures(report, [("arranged", "As arranged"), ("assembled", "As assembled")], wide=True)


def _pair(clash: Clash) -> str:
    return " and ".join(map(_text, clash.parts))


def _clashes(report: Report) -> Iterator[str]:
    yield "<h2>Clashes</h2>"
    yield '<p class="quiet">Overlaps of the real meshes, deepest first. Touching is no clash.</p>'
    lists = report.clash_lists()
    if not lists:
        yield "<p>Not checked.</p>"
    for kind, clashes in lists:
        if report.assembled_clashes is not None:
            yield f"<h3>As {'arranged' if kind == 'clash' else 'assembled'}</h3>"
        if not clashes:
            yield "<p>None found.</p>"
        numbered = list(enumerate(clashes, 1))
        rows = [(f"{number}", _pair(clash), _value(length_text(clash.depth))) for number, clash in numbered]
        yield from _table(("", "Parts", "Depth"), rows)
        yield from _figures(
            report, ((f"{kind} {number}", f"{number}. {_pair(clash)}") for number, clash in numbered)
        )


def _findings(report: Report) -> Iterator[str]:
    measured = [each for each in report.findings if each.value is not None]
    noted, pictured = (
        [each for each in report.findings if each.kind == kind] for kind in ("note", "picture")
    )
    for title, findings in (("Measurements", measured), ("Notes", noted), ("Pictures", pictured)):
        yield f"<h2>{title}</h2>"
        if not findings:
            yield "<p>None.</p>"
        rows = [
            (
                f"{each.number}",
                *(
                    _measurement(report, each)
                    if findings is measured
                    else [_part(report, each.features[0].part)]
                ),
                _text(each.text),
                _text(authors(each)),
            )
            for each in findings
        ]
        columns = ("Kind", "Of", "Now", "When pinned") if findings is measured else ("On",)
        yield from _table(("", *columns, "Note", "By"), rows)
        captions = (
            (
                f"finding {each.number}",
                f"{each.number}. {_text(each.features[0].part)}: {_text(each.text or each.kind)}",
            )
            for each in findings
        )
        yield from _figures(report, captions, wide=findings is pictured)


def _part(report: Report, name: str) -> str:
    return _text(name) if name in report.poses else f"{_text(name)} (removed)"


def _measurement(report: Report, finding: Finding) -> list[str]:
    places = zip(finding.features, feature_words(finding), strict=True)
    reading = report.reading(finding)
    return [
        finding.kind.capitalize(),
        "<br>".join(f"{_part(report, feature.part)}: {words}" for feature, words in places),
        f"{_value(value_text(finding.kind, reading.value))} {reading.remark}" if reading else "",
        _value(value_text(finding.kind, finding.value or 0.0)),
    ]


def _plan(report: Report) -> Iterator[str]:
    yield "<h2>Plan</h2>"
    plan = report.plan
    if plan is None or not (plan.steps or plan.blocked):
        yield f"<p>{'Not made' if plan is None else 'No part is loose'}.</p>"
        return
    yield '<p class="quiet">The order in which the parts come out. Follow it backwards to assemble them.</p>'
    yield from _list("ol", step_lines(plan))
    if plan.blocked:
        yield f"<h3>Not freed</h3>\n<p>{_escaped(CAVEAT)}</p>"
        yield from _list("ul", blocked_lines(plan))
