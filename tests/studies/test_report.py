"""The report's figures, from trials whose results are known."""

import base64
import re
from xml.etree import ElementTree

import pytest
from pytest import approx
from support.in_process import run, run_json
from support.studying import results_of, table

from vrworkbench.studies.report import sections_of
from vrworkbench.studies.sitting import Sitting


def fill(results, people, measures):
    """Practice takes an hour, which would show in any mean."""
    for person in people:
        with results.enrol(f"p{person}", {}) as journal:
            sitting = Sitting(results, journal)
            for trial in sitting.trials:
                known = measures(person, **trial.condition) if trial.phase == "trial" else {"time": 3600}
                sitting.end("done" if known else "timed out", known)


def figures(results):
    sections = sections_of(results.study, results.journals())
    return {name: value for section in sections for name, value in section.figures.items()}


def test_gain_is_one_less_the_ratio_for_each_participant_and_stands_beside_table_6(tmp_path):
    results = results_of(tmp_path, tasks=["A", "B"], modes=["none", "aid"], practice=1, repetitions=2)

    def measures(person, task, mode):
        aided = mode == "aid"
        if (person, task, mode) == (2, "B", "aid"):
            return None
        time = {1: (10, 5), 2: (2, 1.8)}[person][aided]
        return {"time": time, "distance_error": 0.001 if aided else 0.004, "angle_error": 0.0}

    fill(results, (1, 2), measures)
    found = run_json("study", "report", results.folder)["figures"]
    assert found["gains"]["A"] == {"time": approx(30), "distance_error": approx(75), "angle_error": None}
    assert found["gains"]["B"]["time"] == approx(50)
    assert found["means"]["A"]["none"] == approx({"time": 6, "distance_error": 0.004, "angle_error": 0})
    rows = table(results.folder)
    assert len(rows) == 24 and [row["time"] for row in rows if row["outcome"] == "timed out"] == ["", ""]

    page = (results.folder / "report.html").read_text()
    assert "<td>A</td><td>Completion time</td><td>30 ± 28</td><td>21</td>" in page
    assert "simulated" not in page.partition("<body>")[2].lower()
    assert "4 orders, which have not been completed equally often" in page
    sources = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert all(source.startswith("data:image/svg+xml;base64,") for source in sources)
    plots = [ElementTree.fromstring(base64.b64decode(source.partition(",")[2])) for source in sources]
    words = {text.strip() for plot in plots for text in plot.itertext()}
    assert {"Completion time (s)", "Distance error (mm)", "Angle error (°)", "Gain (%)"} <= words


def test_times_to_a_level_are_normalised_within_each_participant(tmp_path):
    results = results_of(tmp_path, tasks=["C"], modes=["none", "aid"], levels=[0.004, 0.002])
    times = {("aid", 0.004): 1, ("aid", 0.002): 2, ("none", 0.004): 3, ("none", 0.002): 5}
    fill(results, (1, 7), lambda person, task, mode, level: {"time": 2 + person * times[mode, level]})
    found = {(each["mode"], each["level"]): each["percent"] for each in figures(results)["normalised_times"]}
    assert found == approx({key: 25 * (time - 1) for key, time in times.items()})


def test_the_threshold_is_where_nine_tenths_of_the_gain_is_had(tmp_path):
    times = {0.002: 11, 0.01: 2.5, 0.04: 1.5, 0.16: 1}
    results = results_of(tmp_path, "threshold", thresholds=list(times))
    fill(results, (1, 3), lambda person, threshold: {"time": person * times[threshold]})
    assert figures(results)["threshold"] == approx(0.02)


def test_chanezons_indicator_comes_out_of_his_own_times(tmp_path):
    # Seconds without and with the aid, at 2 cm, for his five people.
    times = [(4.44, 2.55), (8.77, 4.09), (14.21, 7.87), (13.16, 7.37), (20.59, 11.05)]
    results = results_of(tmp_path, "stacking", levels=[0.02])
    fill(results, range(5), lambda person, mode, level: {"time": times[person][mode == "aid"]})
    assert figures(results)["indicator"]["2 cm"] == approx(53.82, abs=0.01)


def test_the_snail_is_compared_with_real_blocks(tmp_path):
    results = results_of(tmp_path, "snail", modes=["none", "aid", "real"])
    fill(results, (1, 2), lambda person, mode: {"time": person * {"none": 40, "aid": 15, "real": 10}[mode]})
    assert figures(results)["above_real"] == {"none": {"Snail": approx(300)}, "aid": {"Snail": approx(50)}}


@pytest.mark.parametrize("kind", ["alignment", "snail", "threshold", "stacking"])
@pytest.mark.parametrize("trials", [0, 1])
def test_a_study_that_has_hardly_begun_has_a_report(tmp_path, kind, trials):
    results = results_of(tmp_path, kind, **({"tasks": ["A"]} if kind == "alignment" else {}))
    with results.enrol("ann", {}) as journal:
        for _ in range(trials):
            Sitting(results, journal).end("done", {"time": 1.5})
    finished = run("study", "report", results.folder)
    assert finished.returncode == 0, finished.stderr
    assert ("1.50" in finished.stdout) == bool(trials)
    assert "ann" in (results.folder / "report.html").read_text()
