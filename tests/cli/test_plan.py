import pytest
from support.assembling import import_arguments, misplacements
from support.in_process import refusal, run, run_json
from support.running import desktop_site, running
from support.solids import MM, block, rod, worst_growth, write_assembly

from vrworkbench.cad.meshes import load_meshes
from vrworkbench.scene.hands import read_hands, write_hands
from vrworkbench.scene.model import Part, Scene
from vrworkbench.scene.reading import read_scene
from vrworkbench.scene.saving import read_save, write_save
from vrworkbench.scene.state import PartState, SceneState
from vrworkbench.spatial.pose import IDENTITY, Pose

CUBE = block((0, 10), (0, 10), (0, 10))
CAGE = block(*[(-2, 12)] * 3) - CUBE


def assembled_by_hands(scene, folder):
    """The plan's JSON, once hands have been seen to bring every part from afar to its place."""
    plan = run_json("plan", scene, "-o", folder, "--effort", 0.1)
    start = misplacements(folder, run_json("simulate", folder, "--duration", 0)["parts"])
    assert all(start[name] > 5 * MM for step in plan["steps"] for name in step["parts"])
    assert not run_json("clash", folder)["clashes"]
    played = run_json("simulate", folder, "--hands", folder / "hands.csv")
    assert not played["warnings"]
    assert max(misplacements(folder, played["parts"]).values()) < 0.1 * MM
    assert len(played["mates"]) == len(read_scene(folder).mates)
    return plan


def test_order_and_blocked(tmp_path):
    scene = write_assembly(
        tmp_path, {"cage": CAGE, "cube": CUBE, "lid": CUBE.translate((0, 0, 12))}, ["cage"]
    )
    found = run_json("plan", scene)
    assert (found["order"], found["blocked"], found["blocked_by"]) == (["lid"], ["cube"], {"cube": ["cage"]})
    text = run("plan", scene).stdout
    assert all(words in text for words in ("1. lid: out along +z", "cube: trapped, blocked by cage"))
    hurried = run_json("plan", scene, "--time-limit", 1e-9)
    assert hurried["timed_out"] and "--time-limit" in hurried["warnings"][0]


@pytest.mark.parametrize("flag", ["--time-limit", "--tolerance"])
@pytest.mark.parametrize("value", ["-1", "nan", "inf"])
def test_bad_limits(flag, value):
    assert flag in refusal("plan", "engine", flag, value)


def test_a_save_is_planned_as_it_was_left(tmp_path):
    parts = (Part("block", box=(1, 1, 1), fixed=True), Part("ball", sphere=0.1, pose=Pose((2, 0, 0))))
    left = (PartState(0, "block", IDENTITY), PartState(1, "ball", IDENTITY))
    write_save(tmp_path / "left.vrsave", SceneState(Scene(parts), left, (), 2), {})
    assert run_json("plan", tmp_path / "left.vrsave")["blocked"] == ["ball"]


def test_an_assembly_that_was_left_in_pieces_is_judged_as_assembled(tmp_path):
    parts = (Part("block", box=(1, 1, 1), fixed=True), Part("ball", sphere=0.1, pose=Pose((0.45, 0, 0))))
    left = (PartState(0, "block", IDENTITY), PartState(1, "ball", Pose((2, 0, 0))))
    write_save(save := tmp_path / "left.vrsave", SceneState(Scene(parts, jig=True), left, (), 2), {})
    assert run_json("plan", save)["blocked"] == ["ball"]
    assert run_json("instructions", save, "-o", tmp_path / "a.html")["verdict"] == "faulty"


def test_hands_assemble_an_import_with_a_sub_assembly_and_a_pin_from_below(tmp_path):
    pin = rod(4, -30, 30, 24).rotate((0, 90, 0)).translate((0, 0, 30))
    stud = rod(4, -4, 10, 24) + rod(8, -4, 0, 24)
    solids = {
        "cup": block((-40, 40), (-40, 40), (0, 60)) - block((-30, 30), (-30, 30), (10, 61)) - stud,
        "left": block((-30, 0), (-30, 30), (10, 50)) - pin,
        "right": block((0, 30), (-30, 30), (10, 45)) - pin,
        "pin": pin,
        "stud": stud,
    }
    (tmp_path / "cad").mkdir()
    write_assembly(tmp_path / "cad", solids).unlink()
    run_json("import", tmp_path / "cad", "-o", tmp_path / "imported", "--unit", "mm", "--base", "cup")
    plan = assembled_by_hands(tmp_path / "imported", tmp_path / "out")
    assert sorted(plan["order"]) == ["left", "pin", "right", "stud"]
    assert any(len(step["parts"]) == 3 for step in plan["steps"])
    guidance = read_scene(tmp_path / "out").guidance
    assert (guidance.on, guidance.plan.order) == (True, plan["order"])


def test_hands_force_a_circlip_into_its_groove_and_cannot_otherwise(tmp_path):
    shaft = rod(10, 0, 40) - (rod(11, 30, 31.3) - rod(9.3, 0, 40))
    clip = rod(12, 30, 31.2) - rod(9.3, 0, 40) - block((5, 15), (-1.5, 1.5), (0, 40))
    out = tmp_path / "out"
    assembled_by_hands(write_assembly(tmp_path, {"shaft": shaft, "clip": clip}, ["shaft"]), out)
    write_hands([row for row in read_hands(out / "hands.csv") if row.action != "force"], out / "gentle.csv")
    played = run_json("simulate", out, "--hands", out / "gentle.csv")
    assert misplacements(out, played["parts"])["clip"] > 1 * MM


@pytest.mark.long
def test_hands_assemble_the_built_in_engine(tmp_path):
    assembled_by_hands("engine", tmp_path)


@pytest.mark.parametrize(
    ("sample", "freed"),
    [
        ("box", 9),
        pytest.param("beams", 4, marks=pytest.mark.long),
    ],
)
def test_samples(samples, tmp_path, sample, freed):
    run_json("import", *import_arguments(samples)[sample], "--accept-clashes", "-o", tmp_path / "imported")
    plan = assembled_by_hands(tmp_path / "imported", tmp_path / "out")
    assert (len(plan["order"]), sorted(plan["blocked"])) == (freed, [])
    scene = read_scene(tmp_path / "out")
    assert worst_growth(scene, load_meshes(scene.parts, ""), scene.guidance.plan, step=2)[0] < 0.01


@pytest.mark.long
def test_hands_build_a_gearbox_whose_like_bearings_sit_at_different_depths(samples, tmp_path):
    run_json("import", *import_arguments(samples)["gearbox"], "--accept-clashes", "-o", tmp_path / "imported")
    run_json("plan", tmp_path / "imported", "-o", tmp_path)
    played = run_json("simulate", tmp_path, "--hands", tmp_path / "hands.csv")
    assert max(misplacements(tmp_path, played["parts"]).values()) < 0.1 * MM


@pytest.fixture
def written(tmp_path):
    scene = write_assembly(tmp_path, {"cage": CAGE, "lid": CUBE.translate((0, 0, 12))}, ["cage"])
    run_json("plan", scene, "-o", tmp_path / "out")
    return tmp_path / "out"


@pytest.mark.long
def test_the_running_product_plays_the_hands_with_the_guide_on(written, tmp_path):
    (tmp_path / "site.toml").write_text(desktop_site(160, 120))
    options = ("--headless", "--site", tmp_path / "site.toml", "--save", tmp_path / "done.vrsave")
    with running(written, "--hands", written / "hands.csv", *options) as process:
        process.result()
    saved = read_save(tmp_path / "done.vrsave")
    assert saved.scene.guidance.on
    assert saved.parts[1].pose.position == pytest.approx((0, 0, 0), abs=0.5 * MM)


def test_a_plan_is_not_written_over_its_scene(written, tmp_path):
    run_json("plan", tmp_path, "-o", written)
    assert "also an input" in refusal("plan", tmp_path, "-o", tmp_path)
    assert "a file stands" in refusal("plan", tmp_path, "-o", tmp_path / "lid.stl" / "out")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("format = 1", "format = 2", "newer"),
        ('"lid"', '"cage"', 'step 1: there is no movable part "cage"'),
        ("moves", "move", 'unknown key "move"'),
        ("parts", "within = 1\nparts", "earlier step"),
    ],
)
def test_a_plan_file_that_is_wrong(written, old, new, words):
    path = written / "plan.toml"
    path.write_text(path.read_text().replace(old, new))
    message = refusal("simulate", written)
    assert "plan.toml" in message and words in message
