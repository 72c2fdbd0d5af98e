import errno
import json

from support.command import run, run_json

from vrworkbench.tracking.emulators.network import VrpnEmulator
from vrworkbench.tracking.serial_line import explain_port


def test_a_machine_that_can_draw_is_healthy():
    report = run_json("doctor")
    assert report["healthy"]
    assert {"graphics", "cache folder"} <= {check["subject"] for check in report["checks"]}


def test_each_fault_is_named_with_its_cure(tmp_path):
    (tmp_path / "room.toml").write_text(
        'kind = "room"\ncreated = 2001-01-01T00:00:00Z\nposition = [1, 0, 0]\nrotation = [0, 0, 0, 1]\n'
    )
    with VrpnEmulator() as emulator:
        (tmp_path / "site.toml").write_text(
            f'display = "desktop"\n[[device]]\nname = "good"\naddress = "{emulator.address}"\n'
            f'calibration = ["room.toml"]\n[[device]]\nname = "gone"\naddress = "fastrak:{tmp_path}/none"\n'
            '[[device]]\nname = "typo"\naddress = "dtrak:5000"\n'
            '[[hand]]\nname = "seen"\ndevice = "good"\n'
            '[[hand]]\nname = "unseen"\ndevice = "good"\nsensor = 4\n'
        )
        arguments = ("doctor", "--site", tmp_path / "site.toml", "--wait", 1.5, "--json")
        finished = run(*arguments, env={"VRWORKBENCH_DATA": str(tmp_path / "site.toml" / "data")})
    found = {c["subject"]: f"{c['status']}: {c['text']}" for c in json.loads(finished.stdout)["checks"]}
    assert finished.returncode == 1
    for subject, status, words in [
        ('device "good"', "ok", "answers"),
        ('hand "unseen"', "failed", "those that are: 0"),
        ('device "gone"', "failed", "Plug the device in"),
        ('device "typo"', "failed", "dtrack"),
        ('calibration of "good"', "warning", "Measure it again"),
        ("data folder", "failed", "VRWORKBENCH_DATA"),
    ]:
        assert found[subject].startswith(status)
        assert words in found[subject]
    assert " Hz" in found['hand "seen"']


def test_a_forbidden_or_busy_port_says_what_to_do():
    assert "usermod -aG" in explain_port("/dev/none", OSError(errno.EACCES, ""))
    assert "another program" in explain_port("/dev/none", OSError(errno.EAGAIN, ""))
