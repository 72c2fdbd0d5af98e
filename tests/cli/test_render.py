import numpy as np
import pytest
from PIL import Image
from support.command import refusal, run_json
from support.pictures import centre_of, pixel_of

from vrworkbench.site.reading import read_site

SCENE = """[[part]]
name = "behind"
sphere = 0.06
position = [0.4, 3, 0.9]
color = "#f00"
[[part]]
name = "under"
sphere = 0.03
position = [-0.3, 0.8, 0.2]
color = "#0f0"
"""
SITE = """[[screen]]
name = "front"
lower_left = [-1.5, 1.5, 0]
lower_right = [1.5, 1.5, 0]
upper_left = [-1.5, 1.5, 2.25]
pixels = [400, 300]
[[screen]]
name = "floor"
lower_left = [-1.5, -1.5, 0]
lower_right = [1.5, -1.5, 0]
upper_left = [-1.5, 1.5, 0]
pixels = [400, 400]
[[viewer]]
name = "a"
[[viewer]]
name = "b"
eye_separation = 0.3
[[viewer]]
name = "absent"
"""


@pytest.fixture
def arguments(tmp_path):
    (tmp_path / "scene.toml").write_text(SCENE)
    (tmp_path / "site.toml").write_text(SITE)
    return ("render", tmp_path / "scene.toml", "--site", tmp_path / "site.toml", "-o", tmp_path / "out")


def test_each_eye_of_each_viewer_on_each_screen(tmp_path, arguments):
    result = run_json(*arguments, "--head", "a=0.2,0,1.6", "--head", "b=-0.5,-0.4,1.2")
    assert len(result["pictures"]) == len(list((tmp_path / "out").iterdir())) == 8
    front, floor = read_site(tmp_path / "site.toml").screens
    eyes = {"a-left": (0.168, 0, 1.6), "a-right": (0.232, 0, 1.6)}
    eyes |= {"b-left": (-0.65, -0.4, 1.2), "b-right": (-0.35, -0.4, 1.2)}
    for name, eye in eyes.items():
        for channel, (screen, point) in enumerate(((front, (0.4, 3, 0.9)), (floor, (-0.3, 0.8, 0.2)))):
            pixels = np.asarray(Image.open(tmp_path / "out" / f"{screen.name}-{name}.png"))
            assert pixels.shape == (*screen.pixels[::-1], 3)
            assert np.linalg.norm(centre_of(pixels, channel) - pixel_of(screen, eye, point)) < 0.5


def test_collision_shapes_on_request(tmp_path, arguments):
    plain, overlaid = (
        np.asarray(Image.open(run_json(*arguments, "--head", "a=0,0,1.6", *flag)["pictures"][0]))
        for flag in ([], ["--collision-shapes"])
    )
    assert 20 < (plain != overlaid).any(axis=2).sum() < 200


@pytest.mark.parametrize(
    ("heads", "words"),
    [
        (["c=0,0,1"], 'unknown viewer "c". Use one of: a, b, absent.'),
        (["a=0,0"], "three numbers"),
        (["a=0,nan,1"], "three numbers"),
        (["0,0,1"], "such as --head a=0,0,1.6"),
        (["a=0,0,1", "a=1,0,1"], "given twice"),
    ],
)
def test_a_bad_head_writes_nothing(tmp_path, arguments, heads, words):
    assert words in refusal(*arguments, *(f"--head={head}" for head in heads))
    assert not (tmp_path / "out").exists()
