import pytest

from vrworkbench.errors import InputError
from vrworkbench.site.headset import HeadsetSettings, read_headset
from vrworkbench.site.reading import read_site


def test_the_built_in_site_lists_the_defaults():
    site = read_site("headset")
    assert (site.display, read_headset(site.headset)) == ("headset", HeadsetSettings())


@pytest.mark.parametrize(
    ("line", "cure"),
    [
        ('posture = "lying"', "Use one of: auto, standing, sitting"),
        ("standing_bench = 95", "at most 2"),
        ("resolution = nan", "finite"),
        ("snapturn = 45", "snap_turn"),
        ('help = "no"', "true or false"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, line, cure):
    (tmp_path / "site.toml").write_text(f'display = "headset"\n[headset]\n{line}\n')
    with pytest.raises(InputError, match=rf"site.toml: \[headset\].*{cure}"):
        read_headset(read_site(tmp_path / "site.toml").headset)
