"""A run's report, as text for the terminal and as one HTML file that needs nothing else."""

from collections.abc import Sequence
from datetime import datetime
from html import escape

from vrworkbench.calibration.corrections import Distortion
from vrworkbench.calibration.outcome import Outcome, millimetres
from vrworkbench.calibration.plots import field_maps, residual_maps, residual_plots

_WORST_ROWS = 12
_STYLE = """
body{font:15px/1.45 system-ui,sans-serif;color:#1c2128;background:#fff;max-width:1000px;margin:2em auto;
padding:0 1em;overflow-wrap:anywhere}
h1{margin-bottom:0}h2{font-size:1.15em;margin:1.6em 0 .5em}
table{border-collapse:collapse}
td,th{text-align:left;padding:.25em 1.5em .25em 0;border-bottom:1px solid #e3e6ea}
th{font-weight:500;color:#505a66}td{font-variant-numeric:tabular-nums}
.warning{background:#fff4e0;border-left:4px solid #d55e00;padding:.5em .8em}
figure{display:inline-block;vertical-align:top;margin:0 8px 10px 0;width:min-content}
figcaption{font-size:13px;color:#505a66;padding-left:58px}
svg{font-size:12px}svg text{fill:#505a66}.grid{stroke:#0001;fill:none}
.fit{fill:#0072b2;stroke:#0072b2}.outlier{fill:#d55e00;stroke:#d55e00}.unseen{fill:none;stroke:#8a94a0}
.arrow{fill:#1c2128;stroke:#1c2128}
"""


def summary(outcome: Outcome) -> dict[str, str]:
    figures, dropped = outcome.figures, int((~outcome.used).sum())
    unseen = figures.get("rms_held_out")
    return {
        "Samples": f"{figures['samples']}" + (f", and {dropped} dropped" if dropped else ""),
        "Error in the fit": f"{millimetres(figures['rms'])} RMS, {millimetres(figures['worst'])} at worst",
        "Held-out error": "needs one more sample" if unseen is None else f"{millimetres(unseen)} RMS",
        **outcome.facts,
    }


def report_text(outcome: Outcome) -> str:
    facts = summary(outcome)
    width = min(max(map(len, facts)), 48)
    return "\n".join([outcome.title, *(f"  {name:{width}}  {value}" for name, value in facts.items())])


def report_page(outcome: Outcome, labels: Sequence[str], source: str, created: datetime) -> str:
    facts = "".join(f"<tr><th>{escape(name)}<td>{escape(value)}" for name, value in summary(outcome).items())
    sections = [
        f"<h1>{escape(outcome.title)}</h1><p>From {escape(source)}, on {created:%Y-%m-%d at %H:%M} UTC.</p>",
        *(f'<p class="warning">{escape(text)}</p>' for text in outcome.warnings),
        f"<table>{facts}</table>",
        f"<h2>Residuals</h2><div>{residual_plots(outcome)}</div><div>{residual_maps(outcome)}</div>",
    ]
    if isinstance(outcome.correction, Distortion):
        sections.append(
            "<h2>Error field</h2><p>The shift that is applied, in the tracker's frame. Lines stand inside "
            "the valid volume; beyond them the correction fades.</p>"
            f"<div>{field_maps(outcome.correction)}</div>"
        )
    sections.append(f"<h2>Largest errors</h2>{_worst(outcome, labels)}")
    page = (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta http-equiv="Content-Security-Policy" '
        """content="default-src 'none'; style-src 'unsafe-inline'">"""
        '<meta name="viewport" content="width=device-width">'
        f"<title>{escape(outcome.title)}</title><style>{_STYLE}</style></head><body>\n"
        + "\n".join(sections)
        + "\n</body></html>\n"
    )
    # A file's name need not be valid Unicode.
    return page.encode(errors="replace").decode()


def _worst(outcome: Outcome, labels: Sequence[str]) -> str:
    distances, unseen = outcome.distances, outcome.held_out
    rows = ["<tr><th>Sample<th>At<th>In the fit<th>Held out<th>"]
    for row in (-(distances if unseen is None else unseen)).argsort()[:_WORST_ROWS]:
        note = "dropped" if not outcome.used[row] else "outlier" if outcome.outliers[row] else ""
        held_out = "" if unseen is None else millimetres(unseen[row])
        cells = (labels[row], millimetres(*outcome.points[row]), millimetres(distances[row]), held_out, note)
        rows.append("<tr>" + "".join(f"<td>{escape(cell)}" for cell in cells))
    return f"<table>{''.join(rows)}</table>"
