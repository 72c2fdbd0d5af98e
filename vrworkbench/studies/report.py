"""A study's report, as text for the terminal and as one HTML file that needs nothing else."""

import base64
from collections import Counter
from collections.abc import Sequence
from html import escape

from vrworkbench.studies.averages import where
from vrworkbench.studies.journal import DONE, FINAL, SKIPPED, TIMED_OUT, Journal
from vrworkbench.studies.order import crossed, order_count, trials_of
from vrworkbench.studies.plots import svg
from vrworkbench.studies.results import rows
from vrworkbench.studies.sections import Section
from vrworkbench.studies.study_file import Study

SIMULATED = "These participants are simulated. The figures describe a model of a hand and eye, not people."

_STYLE = """
body{font:15px/1.45 system-ui,sans-serif;color:#1c2128;background:#fff;max-width:1000px;margin:2em auto;
padding:0 1em;overflow-wrap:anywhere}
h2{font-size:1.15em;margin:1.8em 0 .4em}img{max-width:100%;margin:12px 12px 0 0}
table{border-collapse:collapse;font-variant-numeric:tabular-nums}
td,th{text-align:left;padding:.25em 1.4em .25em 0;border-bottom:1px solid #e3e6ea}
th{font-weight:500;color:#505a66}
.simulated{background:#fff4e0;border-left:4px solid #d55e00;padding:.5em .8em;font-weight:600}
"""


def sections_of(study: Study, journals: Sequence[Journal]) -> list[Section]:
    counted = [row for row in where(rows(journals), outcome=DONE) if row["phase"] != "practice"]
    return [*(study.kind.sections(counted) if counted else ()), _participants(study, journals)]


def report_text(title: str, sections: Sequence[Section], simulated: bool) -> str:
    lines = [title, *([SIMULATED] if simulated else [])]
    for section in sections:
        if section.table:
            widths = [max(map(len, column)) for column in zip(*section.table, strict=True)]
            cells = (map(str.ljust, row, widths) for row in section.table)
            lines += ["", section.title, *(f"  {'  '.join(row)}".rstrip() for row in cells)]
    return "\n".join(lines)


def report_page(title: str, sections: Sequence[Section], simulated: bool) -> str:
    body = [f"<h1>{escape(title)}</h1>", *([f'<p class="simulated">{SIMULATED}</p>'] if simulated else [])]
    for section in sections:
        body.append(f"<h2>{escape(section.title)}</h2><p>{escape(section.text)}</p>")
        if section.table:
            header, *others = section.table
            lines = [_row("th", header), *(_row("td", row) for row in others)]
            body.append(f"<table>{''.join(lines)}</table>")
        for plot in section.plots:
            picture = base64.b64encode(svg(plot, "simulated" if simulated else "").encode()).decode()
            body.append(f'<img alt="{escape(plot.title)}" src="data:image/svg+xml;base64,{picture}">')
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta http-equiv="Content-Security-Policy" '
        """content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">"""
        '<meta name="viewport" content="width=device-width">'
        f"<title>{escape(title)}</title><style>{_STYLE}</style></head><body>\n"
        + "\n".join(body)
        + "\n</body></html>\n"
    )


def _row(tag: str, cells: Sequence[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"


def _participants(study: Study, journals: Sequence[Journal]) -> Section:
    table = [["Number", "Participant", "Done", "Timed out", "Skipped", "Done again", "To do", "Site"]]
    orders, complete = order_count(len(crossed(study, study.blocks))), []
    for journal in journals:
        who, outcomes = journal.enrolment, Counter(record.outcome for record in journal.records)
        again = sum(count for outcome, count in outcomes.items() if outcome not in FINAL)
        left = len(trials_of(study, who.number, who.traits)) - len(journal.finished)
        counts = (outcomes[DONE], outcomes[TIMED_OUT], outcomes[SKIPPED], again, left)
        sites = ", ".join(dict.fromkeys(record.site for record in journal.records if record.site))
        table.append([str(who.number), who.participant, *map(str, counts), sites or "–"])
        complete += [(who.number - 1) % orders] if left <= 0 else []
    text = (
        "These counts include practice. The figures above do not, and use only trials that were done. "
        f"A trial times out after {study.time_limit:g} s, so one that did makes its condition look quicker "
        "than it was. ± is the standard deviation between participants, and a small dot is one's mean."
    )
    if study.order == "counterbalanced":
        even = bool(complete) and len({complete.count(order) for order in range(orders)}) == 1
        text += f" The blocks have {orders} orders, which {'have' if even else 'have not'} been completed "
        text += "equally often."
    return Section("Participants", text, table)
