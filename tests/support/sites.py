"""Sites typed in tests."""

import tomllib
from pathlib import Path

from vrworkbench.files.settings import Settings
from vrworkbench.site.reading import site_from

TWO_VIEWERS = """
[[viewer]]
name = "a"
eye_separation = 0.2
position = [0.3, -1, 0.1]
[[viewer]]
name = "b"
eye_separation = 0.1
position = [-0.4, -1.5, -0.2]
"""


def wall(name="wall", left=-1.0, right=1.0, pixels=(200, 150)):
    corners = (
        f"lower_left = [{left}, 1, -0.75]\nlower_right = [{right}, 1, -0.75]\nupper_left = [{left}, 1, 0.75]"
    )
    return f'[[screen]]\nname = "{name}"\n{corners}\npixels = {list(pixels)}\n'


def site_of(text, folder=Path()):
    return site_from(Settings(tomllib.loads(text), "site.toml", folder))
