"""The tables and plots that all the placing tasks report."""

from collections.abc import Mapping, Sequence

from vrworkbench.studies.averages import Level, Measure, Row, mean, means, ratios, spread, values, where
from vrworkbench.studies.placing.attempt import ANGLE, DISTANCE, TIME
from vrworkbench.studies.sections import Averages, Scatter, Section

REPORTED = (TIME, DISTANCE, ANGLE)
MODE_WORDS = {"none": "No aid", "collision": "Collision cue", "aid": "Aid", "real": "Real blocks"}

# What each group of trials is called, and the levels that pick it out.
Groups = Mapping[str, Mapping[str, Level]]

# In seconds, millimetres or degrees. A mouse never tilts a block, and a gain on no error means nothing.
_NOTHING = 0.01


def by_mode(rows: Sequence[Row], groups: Groups, modes: Sequence[str], text: str, x_label: str) -> Section:
    """Time, distance error and angle error, for each group in each mode."""
    cells = {(name, mode): where(rows, mode=mode, **groups[name]) for name in groups for mode in modes}
    table = [[x_label, "Mode", "Trials", *(measure.title for measure in REPORTED)]]
    figures: dict[str, dict[str, object]] = {}
    for (name, mode), cell in cells.items():
        averages = {measure: means(cell, measure) for measure in REPORTED}
        table.append(
            [name, MODE_WORDS[mode], str(len(cell)), *(spread(each, 2) for each in averages.values())]
        )
        figures.setdefault(name, {})[mode] = {
            measure.name: None if (middle := mean(each)) is None else middle / measure.factor
            for measure, each in averages.items()
        }
    plots = [
        Averages(
            measure.label,
            x_label,
            measure.title,
            list(groups),
            {MODE_WORDS[mode]: [means(cells[name, mode], measure) for name in groups] for mode in modes},
        )
        for measure in REPORTED
    ]
    return Section("Time and errors", text, table, plots, {"means": figures})


def gain(rows: Sequence[Row], measure: Measure) -> dict[str, float]:
    """Kitamura's, in per cent, for each participant: one less the ratio of with the aid to without."""
    aided, unaided = (means(where(rows, mode=mode), measure) for mode in ("aid", "none"))
    return {name: 100 * (1 - ratio) for name, ratio in ratios(aided, unaided, _NOTHING).items()}


def gains(
    rows: Sequence[Row],
    groups: Groups,
    x_label: str,
    published: Mapping[str, Mapping[Measure, float]] | None = None,
    source: str = "",
    text: str = "",
) -> Section:
    """Beside any `published` ones, by group and measure, which are from `source`."""
    ours = "Simulated" if rows[0]["simulated"] else "Measured"
    # A trial that ends as soon as a level is reached has the error that the level allows.
    measures = (TIME,) if "level" in rows[0] else REPORTED
    found = {name: {each: gain(where(rows, **groups[name]), each) for each in measures} for name in groups}
    published = {name: each for name, each in (published or {}).items() if name in groups}
    table = [[x_label, "Measure", f"{ours} gain (%)", *([source] if published else [])]]
    for name, each in found.items():
        for measure in measures:
            theirs = [f"{published[name][measure]:g}" if name in published else "–"] if published else []
            table.append([name, measure.label, spread(each[measure], 0), *theirs])
    if published:
        ticks = [measure.label for measure in REPORTED]
        plots = []
        for name, each in found.items():
            series = {ours: list(each.values())}
            if name in published:
                series[source] = [{source: published[name][measure]} for measure in REPORTED]
            plots.append(
                Averages(
                    f"Gain in {x_label.lower()} {name}", "", "Gain (%)", ticks, series, published=[source]
                )
            )
    else:
        series = {measure.label: [found[name][measure] for name in groups] for measure in measures}
        plots = [
            Averages(
                "Gain from the aid" if len(measures) > 1 else "Gain in time",
                x_label,
                "Gain (%)",
                list(groups),
                series,
            )
        ]
    figures = {name: {m.name: mean(gains) for m, gains in each.items()} for name, each in found.items()}
    definition = (
        "Gain is (1 − with the aid ÷ with no aid) × 100 %, from each participant's means. "
        "There is none where they had no error to gain on. "
    )
    return Section("Gain", definition + text, table, plots, {"gains": figures})


def against_time(
    rows: Sequence[Row],
    modes: Sequence[str],
    measure: Measure,
    title: str,
    rule: tuple[float, str] | None = None,
) -> Scatter:
    series = {
        MODE_WORDS[mode]: [
            pair
            for row in where(rows, mode=mode)
            for pair in zip(values([row], TIME), values([row], measure), strict=False)
        ]
        for mode in modes
    }
    return Scatter(title, TIME.title, measure.title, series, rule)


def millimetres(metres: float) -> str:
    return f"{1000 * metres:g} mm"


def centimetres(metres: float) -> str:
    return f"{100 * metres:g} cm"
