"""The travel study's report, after the thesis's figures 16.4 to 16.6."""

import statistics
from collections.abc import Mapping, Sequence
from itertools import combinations

from scipy.stats import ttest_rel

from vrworkbench.studies.averages import Measure, Row, mean, means, spread, where
from vrworkbench.studies.sections import Averages, Section
from vrworkbench.studies.travel.questions import DEMANDS, PRESENCE, RANKED, RANKS, WORKLOAD
from vrworkbench.studies.travel.walk import DISTANCE, HAPTIC, KEYBOARD, MEASURES, ROTATION, STYLUS, TIME

PUBLISHED = {
    TIME: {KEYBOARD: 36.2, STYLUS: 40.3, HAPTIC: 40.5},
    WORKLOAD: {KEYBOARD: 21.0, STYLUS: 40.0, HAPTIC: 39.0},
}


def sections(rows: Sequence[Row], techniques: Sequence[str], sloped: Mapping[str, bool]) -> list[Section]:
    found = []
    if walks := where(rows, phase="trial"):
        text = (
            "Means ± standard deviations between participants. Time runs from the start signal to the goal, "
            "and rotation adds up the turns either way. The thesis's twelve people walked other courses, so "
            "only the ratios of its times compare."
        )
        plots = [_bars(walks, techniques, measure) for measure in (TIME, DISTANCE, ROTATION)]
        found.append(_by_technique("Travel", text, walks, techniques, MEASURES, plots))
        found += [_differences(walks, techniques)] if len(techniques) > 1 else []
        terrains = [{**row, "terrain": "sloped" if sloped[str(row["course"])] else "flat"} for row in walks]
        found += _split(terrains, techniques, "terrain", TIME) + _split(walks, techniques, "experience", TIME)
    answers = where(rows, phase="questions")
    for title, text, measures in (
        ("Workload", "NASA's Task Load Index, from 0 to 100.", (*DEMANDS, WORKLOAD)),
        ("Presence", "The mean of each scale's questions in the study file, from 1 to 7.", PRESENCE),
    ):
        if any(means(answers, measure) for measure in measures):
            series = {
                name: [means(where(answers, technique=name), each) for each in measures]
                for name in techniques
            }
            plot = Averages(title, "", "Score", [measure.label for measure in measures], series)
            found.append(_by_technique(title, text, answers, techniques, measures, [plot]))
    found += _split(answers, techniques, "experience", WORKLOAD)
    return found + ([_ranks(ranked, techniques)] if (ranked := where(rows, phase="ranking")) else [])


def _by_technique(
    title: str,
    text: str,
    rows: Sequence[Row],
    techniques: Sequence[str],
    measures: Sequence[Measure],
    plots: Sequence[Averages],
) -> Section:
    cells = {each: [means(where(rows, technique=name), each) for name in techniques] for each in measures}
    table = [["", *techniques]]
    for measure, row in cells.items():
        table.append([measure.title, *map(spread, row)])
        if measure in PUBLISHED:
            table.append(
                [f"{measure.title} in the thesis", *(f"{PUBLISHED[measure][name]:g}" for name in techniques)]
            )
    figures = {each.name: dict(zip(techniques, map(mean, row), strict=True)) for each, row in cells.items()}
    return Section(title, text, table, plots, figures)


def _bars(rows: Sequence[Row], techniques: Sequence[str], measure: Measure) -> Averages:
    cells = [means(where(rows, technique=name), measure) for name in techniques]
    return Averages(measure.label, "Technique", measure.title, techniques, {measure.label: cells})


def _differences(rows: Sequence[Row], techniques: Sequence[str]) -> Section:
    measures = (TIME, DISTANCE, ROTATION)
    table = [["", *(measure.title for measure in measures)]]
    for first, second in combinations(techniques, 2):
        pairs = ([means(where(rows, technique=name), each) for name in (second, first)] for each in measures)
        table.append([f"{second} less {first}", *(_difference(*pair) for pair in pairs)])
    text = (
        "Within each participant. p is from a two-sided paired t-test, not corrected for the number of tests."
    )
    return Section("Differences", text, table)


def _difference(one: Mapping[str, float], other: Mapping[str, float]) -> str:
    names = [name for name in one if name in other]
    changes = [one[name] - other[name] for name in names]
    if len(changes) < 2 or statistics.stdev(changes) < 1e-9:
        return f"{statistics.fmean(changes):+z.1f}" if changes else "–"
    chance = ttest_rel([one[name] for name in names], [other[name] for name in names]).pvalue
    return f"{statistics.fmean(changes):+z.1f} (p {'< 0.001' if chance < 0.001 else f'= {chance:.3f}'})"


def _split(rows: Sequence[Row], techniques: Sequence[str], by: str, measure: Measure) -> list[Section]:
    levels = sorted({str(row[by]) for row in rows if row.get(by)})
    if len(levels) < 2:
        return []
    series = {
        level: [means(where(rows, **{by: level, "technique": name}), measure) for name in techniques]
        for level in levels
    }
    label = "Workload" if measure == WORKLOAD else measure.title
    table = [[by.capitalize(), *techniques], *([level, *map(spread, row)] for level, row in series.items())]
    title = f"{label} by {by}"
    return [Section(title, "", table, [Averages(title, "Technique", label, techniques, series)])]


def _ranks(rows: Sequence[Row], techniques: Sequence[str]) -> Section:
    table, figures = [["", *techniques]], {}
    for aspect in RANKED:
        ranks = [means(rows, RANKS[aspect, name]) for name in techniques]
        firsts = [sum(rank == 1 for rank in each.values()) for each in ranks]
        table += [
            [f"{aspect.capitalize()}: mean rank", *map(spread, ranks)],
            ["  put first by", *map(str, firsts)],
        ]
        figures[f"{aspect}_first"] = dict(zip(techniques, firsts, strict=True))
    return Section("Rankings", "How fast, and how present, people felt. 1 is the best.", table, (), figures)
