import pytest
from msgspec import to_builtins
from pytest import approx

from vrworkbench.errors import InputError
from vrworkbench.scene.reading import built_in_scenes, read_scene
from vrworkbench.scene.writing import write_scene

SCENE = """\
format = 1
gravity = [0, 0, -1.62]

[[group]]
name = "outer"
position = [1, 0, 0]
rotation = [0, 0, 1, 1]

[[group]]
name = "inner"
parent = "outer"
position = [0.5, 0, 0]

[[part]]
name = "Gehäuse"
mesh = "meshes/Peg.stl"
unit = "mm"
parent = "inner"
position = [0.25, 0, 0]
color = "#C03"

[[part]]
name = "block"
box = [0.1, 0.2, 0.3]
fixed = true

[[mate]]
kind = "cylindrical"
parts = ["block", "Gehäuse"]
points = [[0, 0, 0.1], [0, 0, 0]]
axes = [[0, 2, 0], [0, 0, 1]]
travel = [0, 0.04]
"""


@pytest.fixture
def read(tmp_path):
    (tmp_path / "meshes").mkdir()
    (tmp_path / "meshes/Peg.stl").write_text("solid")

    def read(content):
        (tmp_path / "scene.toml").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_scene(tmp_path / "scene.toml")

    return read


def test_the_hierarchy_is_applied_to_poses(read):
    scene = read(SCENE)
    assert scene.parts[0].pose.position == approx((1, 0.75, 0))
    assert scene.parts[0].pose.turn((1, 0, 0)) == approx((0, 1, 0))
    assert scene.parts[0].color == "#cc0033"
    assert scene.mates[0].frames[0].turn((0, 0, 1)) == approx((0, 1, 0))


@pytest.mark.parametrize(
    "saved",
    [
        SCENE.replace("\n", "\r\n").encode("utf-8-sig"),
        SCENE.replace("\n", "\r").encode(),
        SCENE.encode("utf-16"),
        SCENE.encode("utf-16-be"),
        SCENE.encode("cp1252"),
        SCENE.replace(" = ", "\u00a0= "),
        pytest.param(SCENE.replace('"meshes/Peg.stl"', r"'MESHES\peg.STL'"), marks=pytest.mark.posix),
        SCENE.replace('"mm"', '"MM"'),
    ],
    ids=["notepad", "old mac", "utf-16", "utf-16 unmarked", "ansi", "pasted", "windows path", "capitals"],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, saved):
    assert read(saved) == read(SCENE)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"mm"', '"mn"', 'part "Gehäuse": unknown unit "mn". Use one of: m, cm, mm, in, ft.'),
        ("fixed =", "fixt =", 'part "block": unknown key "fixt". Use one of: name, mesh'),
        ("gravity", "gravitation", 'unknown key "gravitation"'),
        ("[0.25, 0, 0]", "[nan, 0, 0]", 'part "Gehäuse": position is [nan, 0, 0]. Use a list of 3 finite'),
        ("fixed = true", "mass = -1", 'part "block": mass is -1. Use a number above 0.'),
        ("fixed = true", "mass = inf", "mass is inf"),
        ("fixed = true", 'fixed = "yes"', "Use true or false"),
        ("fixed = true", "fixed = True", "line 25: not valid TOML"),
        ("fixed = true", "mass = 0,5", "Use a decimal point"),
        ("fixed = true", "sphere = 1", "has box and sphere"),
        ("fixed = true", "rotation = [0, 0, 0, 0]", "no rotation is [0, 0, 0, 1]"),
        ("0.2, 0.3]", "0, 0.3]", "Use edge lengths"),
        ('name = "block"', 'name = "Gehäuse"', "duplicate name, in [[part]] 1 and 2"),
        ('name = "block"', "", 'part 2: "name" is missing'),
        ('"block"\n', "“block”\n", "straight quotes"),
        ("Peg.stl", "pin.stl", 'mesh "meshes/pin.stl": there is no file'),
        ("meshes/Peg", "meshes\\Peg", "Use / in paths"),
        ("meshes/Peg", "meshes\\top", "Use / in paths"),
        ('name = "outer"', 'name = "outer"\nparent = "inner"', "form a loop"),
        ('["block", ', '["blok", ', 'mate 1: unknown part "blok"'),
        ("[0, 0.04]", "[0.01, 0.04]", "travel must include 0"),
        ("[0, 2, 0]", "[0, 0, 0]", "an axis has no length"),
        ("format = 1", "format = 2", "format 2 is newer"),
        ("[0, 0, -1.62]", "[" * 5000 + "]" * 5000, "nested"),
        (SCENE, "", "there are 0 [[part]] tables"),
    ],
    ids=lambda value: value[:20],
)
def test_an_error_names_the_file_the_place_and_the_cure(read, old, new, message):
    with pytest.raises(InputError, match=r"scene\.toml: ") as caught:
        read(SCENE.replace(old, new))
    assert message in str(caught.value)


def flattened(value):
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key != "source"]
    return (
        [leaf for item in value for leaf in flattened(item)] if isinstance(value, list | tuple) else [value]
    )


def test_a_written_scene_reads_back(read, tmp_path):
    scene = read(SCENE)
    write_scene(scene, tmp_path / "copy.toml")
    assert flattened(to_builtins(read_scene(tmp_path / "copy.toml"))) == approx(flattened(to_builtins(scene)))


def test_every_built_in_scene_reads():
    assert "engine" in built_in_scenes()
    assert all(read_scene(name).parts for name in built_in_scenes())
