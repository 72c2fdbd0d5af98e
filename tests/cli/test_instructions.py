"""The page that `instructions` writes, read as a browser would."""

import base64
import io
import re

import numpy as np
import pytest
from lxml import html
from PIL import Image
from support.fasteners import bolt, nut, plate, screw, well
from support.in_process import refusal, run_json
from support.solids import Manifold, block, mesh_of, rod, write_assembly

from vrworkbench.export.instructions.drawing import Camera, Ink, Solid, draw
from vrworkbench.spatial.pose import IDENTITY

CORNERS = [(x, y, 0) for x in (-25, 25) for y in (-25, 25)]
HOSTILE = "<script>alert(1)</script> & 底板"


def instructions(folder, solids, rename=None, plan=""):
    scene = write_assembly(folder, solids, fixed=["base"])
    if plan:
        (folder / "plan.toml").write_text(plan)
        scene.write_text(f'plan = "plan.toml"\n{scene.read_text()}')
    if rename:
        scene.write_text(scene.read_text().replace(f'name = "{rename}"', f'name = "{HOSTILE}"'), "utf-8")
    found = run_json("instructions", scene, "-o", folder / "page.html", "--effort", 0.1)
    return found, html.fromstring((folder / "page.html").read_text("utf-8"))


def pixels(content):
    if not isinstance(content, bytes):
        content = base64.b64decode(content.get("src").removeprefix("data:image/png;base64,"))
    return np.array(Image.open(io.BytesIO(content)).convert("RGB")).astype(int)


def strong(picture, more, less):
    """Where one channel is well over another: red over blue is a new part, and blue over red a tool."""
    return picture[..., more] > picture[..., less] + 100


@pytest.fixture(scope="module")
def lidded(tmp_path_factory):
    base, lid = block((-40, 40), (-40, 40), (-30, -5)), block((-40, 40), (-40, 40), (-5, 0))
    for corner in CORNERS:
        base, lid = base - rod(3, -20, 0).translate(corner), lid - rod(3.3, -6, 1).translate(corner)
    folder = tmp_path_factory.mktemp("lidded")
    scene = write_assembly(folder, {"base": base, "lid": lid, "screw": screw()}, fixed=["base"])
    parts = scene.read_text().partition('[[part]]\nname = "screw"')[0].replace('"lid"', f'"{HOSTILE}"')
    for number, (x, y, _) in enumerate(CORNERS, 1):
        parts += f'[[part]]\nname = "screw {number}"\nmesh = "screw.stl"\nunit = "mm"\n'
        parts += f"position = [{x / 1000}, {y / 1000}, 0]\n"
    scene.write_text(parts, "utf-8")
    found = run_json("instructions", scene, "-o", folder)
    return found, html.fromstring((folder / "instructions.html").read_text("utf-8"))


def test_steps_are_in_the_order_of_assembly_with_like_parts_together(lidded):
    found, page = lidded
    steps = [(sorted(step["parts"]), step["tool"], step["quantity"]) for step in found["steps"]]
    assert steps == [([HOSTILE], None, 1), ([f"screw {n}" for n in (1, 2, 3, 4)], "5 mm hex key", 4)]
    assert (found["start"], found["verdict"], found["warnings"]) == (["base"], "buildable", [])
    rows = [" ".join(" ".join(row.itertext()).split()) for row in page.xpath("//tr[td]")]
    assert rows == ["1 1 base", f"2 1 {HOSTILE}", "3 4 screw M6 × 16 socket screw"]
    words = page.xpath("//section")[-1].text_content()
    assert all(each in words for each in ("4 × screw", "from above", "Tighten with the 5 mm hex key"))


def test_the_page_needs_no_other_file_and_names_stay_text(lidded):
    page = lidded[1]
    assert not page.xpath("//script | //link | //*[@href]")
    assert all(source.startswith("data:image/png") for source in page.xpath("//@src"))
    assert HOSTILE in page.xpath("//section")[1].text_content()


def test_pictures_mark_the_new_parts_their_way_and_the_tool(lidded):
    _, lid, screws = (list(map(pixels, step.xpath(".//img"))) for step in lidded[1].xpath("//section"))
    assert strong(lid[0], 0, 2).sum() > 3 * strong(screws[0], 0, 2).sum() > 0
    for main, _ in (lid, screws):
        arrow = (main == 0).all(axis=2)
        assert arrow.sum() > 100
        assert np.nonzero(strong(main, 0, 2))[0].mean() < np.nonzero(arrow)[0].max()  # they come down
        assert (main[0, 0] == 255).all()
    assert strong(screws[1], 2, 0).any() and not strong(lid[1], 2, 0).any()


def test_a_nut_and_bolt_name_both_tools(tmp_path):
    found, _ = instructions(tmp_path, {"base": plate(8.5, 10), "bolt": bolt(), "nut": nut(-10)})
    first, last = found["steps"]
    assert first["tool"] is None
    assert last["tool"].startswith("13 mm") and last["holding"].startswith("13 mm")


def test_a_step_that_no_tool_can_do_says_so(tmp_path):
    found, page = instructions(tmp_path, {"base": plate(8) + well(16, 30), "bolt": bolt()})
    assert [(step["parts"], step["tool"]) for step in found["steps"]] == [(["bolt"], None)]
    assert "cannot be turned" in page.xpath("//section//*[@class='warning']")[0].text_content()


def test_a_trapped_part_gets_no_step_and_a_warning(tmp_path):
    shell = block((-9, 9), (-9, 9), (-9, 9)) - block((-5, 5), (-5, 5), (-5, 5))
    found, page = instructions(tmp_path, {"base": shell, "die": block((-4, 4), (-4, 4), (-5, 3))}, "die")
    assert (found["steps"], found["start"]) == ([], ["base", HOSTILE])
    assert found["verdict"] != "buildable" and "may not build it" in found["warnings"][-1]
    assert f"No way in was found for {HOSTILE}" in page.text_content()


def test_a_bayonet_is_pushed_and_then_turned_the_right_way(tmp_path):
    pin = block((0, 14), (-1.5, 1.5), (-16, -13))
    groove = Manifold.batch_hull([pin.scale((1.05, 1.2, 1)).rotate((0, 0, a)) for a in range(0, 61, 5)])
    entry = block((0, 15), (-2, 2), (-16, 1)).rotate((0, 0, 60))
    base = rod(20, -25, 0) - rod(10.2, -20, 1) - groove - groove.translate((0, 0, 0.3)) - entry
    _, page = instructions(tmp_path, {"base": base, "plug": rod(10, -20, 10) + pin})
    turn = re.search(r"from above, then turn it (\d+)° clockwise", page.text_content())
    assert 55 < int(turn[1]) < 65


@pytest.mark.parametrize("order", ["ab", "ba", "cba"])
def test_a_scenes_own_order_is_kept_if_it_works(tmp_path, order):
    """`order` is first fitted first. Part c caps a and b, which lie in pockets."""
    pockets = {name: block((x, x + 10), (0, 10), (-5, 0)) for name, x in (("a", -20), ("b", 10))}
    solids = {"base": plate() - pockets["a"] - pockets["b"], **pockets}
    solids |= {"c": block((-30, 30), (-9, 19), (0, 3))} if "c" in order else {}
    plan = "".join(f'[[step]]\nparts = ["{name}"]\nmoves = [[0, 0, 0.1]]\n' for name in reversed(order))
    found, _ = instructions(tmp_path, solids, plan=plan)
    fitted = "".join(name for step in found["steps"] for name in step["parts"])
    assert (
        (fitted[-1], "own plan fails" in found["warnings"][0]) == ("c", True)
        if "c" in order
        else fitted == order
    )


def test_only_a_web_page_is_written(tmp_path):
    scene = write_assembly(tmp_path, {"base": plate()})
    assert ".html" in refusal("instructions", scene, "-o", tmp_path / "steps.pdf")


def test_a_drawing_covers_the_area_that_geometry_gives_and_hides_what_is_behind():
    cube, far = mesh_of(block((-5, 5), (-5, 5), (-5, 5))), mesh_of(block((-9, -7), (-9, -7), (-9, -7)))
    camera = Camera(np.ones(3) / np.sqrt(3), np.array([0, 0, 1.0]), cube.vertices, (400, 400))
    solids = [Solid(cube.vertices, cube.faces, IDENTITY), Solid(far.vertices, far.faces, IDENTITY, Ink.NEW)]
    picture, edge = pixels(draw(camera, solids)), 0.01 * np.linalg.norm(camera.matrix[0, :3])
    assert (picture < 255).any(axis=2).sum() == pytest.approx(np.sqrt(3) * edge**2, rel=0.02)
    assert not strong(picture, 0, 2).any()


def test_a_nut_with_no_straight_way_goes_on_after_its_bolt_and_both_spanners_are_listed(tmp_path):
    floor = block((-60, 60), (-60, 60), (-60, -50)) + block((50, 60), (-60, 60), (-60, 0))
    base = floor + block((-20, 60), (-20, 20), (-6, 0)) - rod(4.5, -7, 1)
    solids = {"base": base, "bolt": bolt(length=20), "nut": nut(-6)}
    found, page = instructions(tmp_path, solids)
    assert [step["parts"] for step in found["steps"]] == [["bolt"], ["nut"]]
    last = found["steps"][1]
    assert last["holding"] and (f"2 × {last['tool']}" in page.text_content()) == (
        last["tool"] == last["holding"]
    )
