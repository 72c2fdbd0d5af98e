"""Real MPI ranks on this machine."""

import os
import re
import signal
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support.command import run
from support.machines import Machine, isolated, machines
from support.pictures import RED, ball, block, centre_of, scenery_of
from support.running import TWO_CUBES, is_alive, running
from support.sites import site_of, wall
from support.xvfb import wait_for, xvfb

from vrworkbench.display.cluster import network
from vrworkbench.display.cluster.cluster import Cluster
from vrworkbench.display.cluster.launching import launch_command, rank_nodes
from vrworkbench.display.offscreen import Offscreen
from vrworkbench.errors import InputError, WorkbenchError
from vrworkbench.render.frame import Cut, Frame, Ghost, Label, Plaque, part_rows
from vrworkbench.scene.model import Placement
from vrworkbench.site.reading import built_in_sites
from vrworkbench.spatial.pose import Pose
from vrworkbench.station.core.compose import site_eyes
from vrworkbench.station.core.overlays import open_hand

pytest.importorskip("mpi4py")


def frame_of(site, scenery, step):
    rows = part_rows(scenery.first_poses())
    rows[:, 2] += 0.02 * step
    rows[1:3, 3] = 0.5
    glyphs = np.array(open_hand("left", Pose((0.1, 0.5, 0.5)), 0.2), "<f4").tobytes()
    eyes = site_eyes(site, {"a": Pose((0.1 * step, -0.8, 0.7))})
    more = {
        "cut": Cut((0, 0, 1.5), (0, 0.28, 0.96), (0,)),
        "ghosts": (Ghost(0, Pose((0, 1, 0.5))),),
        "colors": ((4, (0, 0, 1)),),
        "plaques": (Plaque("Floor", Pose((0, 0, 0.1)), 0.3),),
    }
    labels = (Label(f"Frame {step}", "upper left"),)
    return Frame(step, eyes, Placement(), rows.tobytes(), glyphs, labels, **more)


def listening_ports(process):
    sockets = {path.readlink().name for path in Path(f"/proc/{process}/fd").iterdir()}
    rows = [
        line.split()
        for name in ("tcp", "tcp6")
        for line in Path(f"/proc/net/{name}").read_text().splitlines()
    ]
    return [row[1] for row in rows if f"socket:[{row[9]}]" in sockets]


@pytest.mark.posix
def test_four_ranks_draw_what_one_process_does_through_a_death(caplog):
    text = built_in_sites()["cave-cluster"].read_text().replace("size = [400, 400]", "size = [160, 160]")
    site = site_of(text.replace("\nhost", "\ntimeout = 120\nhost"))
    places = np.random.default_rng(0).uniform(-2.5, 2.5, (60, 3))
    scenery = scenery_of(*(ball(str(n), at, 0.3, RED) for n, at in enumerate(places)))
    started = set()

    def check(step):
        def back():
            cluster.begin_frame()
            return len(cluster.processes()) == 4 and not set(cluster.processes().values()) & gone

        wait_for(back, "the nodes")
        started.update(cluster.processes().values())
        frame = frame_of(site, scenery, step)
        theirs = cluster.pictures(frame)
        with closing(Offscreen(replace(site, nodes=()), scenery)) as single:
            ours = single.pictures(frame)
        assert sorted(theirs) == ["floor", "front", "left", "right"]
        for name, pixels in ours.items():
            assert pixels.std() > 5
            assert (theirs[name] == pixels).all(), name

    with closing(Cluster(site, scenery, "test", headless=True)) as cluster:
        gone = set()
        check(0)
        assert not [port for process in started for port in listening_ports(process)]
        maps = "".join(Path(f"/proc/{process}/maps").read_text() for process in started)
        assert set(re.findall(r"/dev/shm/mpich_\w+(.*)", maps)) == {" (deleted)"}
        added = scenery_of(block("added", (0, 1, 0.4), (0.5, 0.5, 0.5), "#00ff00"))
        scenery.parts += added.parts
        scenery.meshes += added.meshes
        check(1)
        gone, scenery = (
            set(started),
            scenery_of(*(block(str(n), at, (0.4,) * 3) for n, at in enumerate(places))),
        )
        cluster.change_scenery(scenery, "another")
        check(1)
        gone = set(started)
        os.kill(cluster.processes()["left"], signal.SIGKILL)
        check(2)
        assert 'node "left" on localhost died' in caplog.text
    wait_for(lambda: not any(map(is_alive, started)), "every node to end")


@pytest.mark.posix
def test_a_node_that_hangs_is_named_and_started_again(tmp_path, caplog):
    text = two_nodes(tmp_path)[2].read_text()
    site = site_of(text.replace('[[node]]\nname = "right"\n', '[[node]]\nname = "right"\ntimeout = 3\n'))
    scenery = scenery_of(*(ball(str(n), (0.1 * n, 0.5, 0.1), 0.03, RED) for n in range(5)))
    with closing(Cluster(site, scenery, "test", headless=True)) as cluster:
        cluster.pictures(frame_of(site, scenery, 0))  # until they have drawn, nodes get longer
        first = cluster.processes()
        os.kill(first["right"], signal.SIGSTOP)

        def back():
            cluster.begin_frame()
            return len(set(cluster.processes().values()) - set(first.values())) == 2

        wait_for(back, "the nodes")
        assert 'node "right" on localhost hangs' in caplog.text
    wait_for(lambda: not any(map(is_alive, first.values())), "the first nodes to end")


def two_nodes(tmp_path, extra=""):
    text = (
        wall(pixels=(300, 225)).replace(", 1, ", ", 0.3, ")
        + '[[viewer]]\nname = "a"\nposition = [0, -0.3, 0.1]\n'
    )
    for name, x in (("left", 0), ("right", 300)):
        text += (
            f'[[node]]\nname = "{name}"\n[[output]]\nname = "{name}"\nnode = "{name}"\nposition = [{x}, 0]\n'
        )
    (tmp_path / "site.toml").write_text(text + extra)
    (tmp_path / "scene.toml").write_text(TWO_CUBES)
    return tmp_path / "scene.toml", "--site", tmp_path / "site.toml"


def descendants(process):
    found = []
    for path in Path(f"/proc/{process}/task").glob("*/children"):
        for child in map(int, path.read_text().split()):
            found += [child, *descendants(child)]
    return found


def node_processes(station):
    return [
        each
        for each in descendants(station.pid)
        if b"cluster.node" in Path(f"/proc/{each}/cmdline").read_bytes()
    ]


@pytest.mark.posix
def test_a_part_stays_in_the_air_while_the_windows_restart(tmp_path):
    hands = tmp_path / "hands.csv"
    rows = ("0,h,-0.1,0,0.025,0,0,0,1,1", "0.5,h,-0.1,0,0.2,0,0,0,1,1", "3000,h,-0.1,0,0.2,0,0,0,1,1")
    hands.write_text("\n".join(("time,hand,x,y,z,qx,qy,qz,qw,grip", *rows)))

    def lifted():
        places = [centre_of(half, 0) for half in np.hsplit(desk.screenshot(), 2)]
        return all(place is not None and place[1] < 85 for place in places)

    with xvfb(600, 225) as desk, running(*two_nodes(tmp_path), "--hands", hands, env=desk.env) as station:
        wait_for(lifted, "both nodes to show the lifted cube")
        first = node_processes(station)
        os.kill(first[0], signal.SIGKILL)
        wait_for(lambda: not any(map(is_alive, first)), "the other node to end")
        wait_for(lifted, "the pictures to come back")
        second = descendants(station.pid)
        desk.window("right - ")
        desk.xdotool("key", "Escape")
        result = station.result()
    assert re.search(r'node "(left|right)" on localhost died', result["warnings"][0])
    assert result["parts"]["red"]["position"][2] > 0.15
    wait_for(lambda: not any(map(is_alive, second)), "every process to end")


@pytest.mark.posix
def test_a_node_that_cannot_open_its_window_is_named(tmp_path):
    with xvfb(600, 225) as desk:
        finished = run("run", *two_nodes(tmp_path, 'stereo = "quad-buffer"'), "--frames", 1, env=desk.env)
    assert finished.returncode == 1
    assert re.search(r'node "right" on localhost failed: .*no quad-buffer', finished.stderr)


@pytest.fixture
def launch(monkeypatch):
    """The ranks and the command for some hosts, on a machine with three networks that exist only here."""
    names = {"a": "10.0.0.2", "b": "10.0.0.3", "own": "127.0.1.1"}

    def resolve(host):
        if host[0].isalpha() and host not in names:
            raise OSError
        return names.get(host, host)

    monkeypatch.setattr(network.socket, "gethostbyname", resolve)
    monkeypatch.setattr(network, "address_towards", lambda other: other.rpartition(".")[0] + ".1")
    monkeypatch.setattr(network, "interface_of", lambda _: "eth1")

    def launch(*hosts, more=""):
        text = wall() + more
        for number, host in enumerate(hosts):
            text += f'[[node]]\nname = "n{number}"\nhost = "{host}"\npython = "/n{number}/python"\n'
            text += f'[[output]]\nnode = "n{number}"\n'
        site = site_of(text)
        found = network.find_network(site.nodes, "site.toml")
        nodes = [node for node, _ in rank_nodes(site, found)]
        return [node.name for node in nodes], " ".join(launch_command(nodes, "address", found)[0])

    return launch


def test_other_machines_are_given_the_address_that_reaches_the_station(launch):
    names, command = launch("b", "a", "b")
    assert names == ["lead", "n1", "n0", "n2"]
    assert "-hosts 10.0.0.1:1,a:1,b:2 -localhost 10.0.0.1 " in command
    assert re.findall(r" /(n\d)/python", command) == names[1:]
    names, command = launch("a", "own", "10.0.0.1")
    assert (names, "-hosts 10.0.0.1:2,a:1 " in command) == (["n1", "n2", "n0"], True)
    assert "-hosts" not in launch("own", "localhost")[1]


def test_a_public_or_split_or_unknown_network_is_refused(launch):
    for hosts, cause in (
        (["11.0.0.2"], r"public address 11\.0\.0\.2.*allow_public"),
        (["a", "192.168.0.2"], "one network"),
        (["c"], 'host "c" is not known'),
    ):
        with pytest.raises(InputError, match=cause):
            launch(*hosts)
    assert "-localhost 11.0.0.1" in launch("11.0.0.2", more="[cluster]\nallow_public = true\n")[1]


def across_machines(folder):
    """Runs as the station, in the namespaces that `support.machines` has made."""
    text = wall(pixels=(80, 60))
    for name, host in (("near", "10.22.0.2"), ("far", "10.22.0.3")):
        text += f'[[node]]\nname = "{name}"\nhost = "{host}"\ntimeout = 5\n'
        text += f'[[output]]\nname = "{name}"\nnode = "{name}"\n'
    site, scenery = site_of(text), scenery_of(ball("ball", (0, 2, 0), 0.5, RED))
    frame = Frame(0, site_eyes(site, {}), Placement(), part_rows(scenery.first_poses()).tobytes())
    with closing(Offscreen(replace(site, nodes=()), scenery)) as single:
        ours = single.pictures(frame)
    assert ours["far"].std() > 5

    def check(restarts):
        wait_for(lambda: not cluster.begin_frame() and cluster.restarts >= restarts, "the restart")
        wait_for(lambda: not cluster.begin_frame() and len(cluster.processes()) == 3, "the nodes")
        theirs = cluster.pictures(frame)
        cluster.wait()
        assert all((theirs[name] == pixels).all() for name, pixels in ours.items())

    with (
        machines(Path(folder), "10.22.0.2", "10.22.0.3") as others,
        closing(Cluster(site, scenery, "test", headless=True)) as cluster,
    ):
        check(0)
        for machine in (Machine(os.getpid()), *others):
            listening = [line.split()[3] for line in machine.run("ss", "-Hltn").splitlines()]
            assert listening
            assert all(re.match(r"10\.22\.0\.\d[:%]|0\.0\.0\.0%lan:", one) for one in listening), listening
        os.kill(cluster.processes()["near"], signal.SIGKILL)
        check(1)
        others[1].crash()
        check(2)
        cut_off = cluster.processes()["far"]
        others[1].run("ip", "link", "set", "eth1", "down")
        cluster.show(frame)
        wait_for(
            lambda: not cluster.begin_frame() and cluster.restarts == 3, "the pulled cable to be noticed"
        )
        others[1].run("ip", "link", "set", "eth1", "up")
        check(3)
        wait_for(lambda: not is_alive(cut_off), "the node that was cut off to end")


def with_a_port_that_cannot_be_confined(folder):
    """The public address is only given to an interface of the station's own namespace."""
    text = wall(pixels=(80, 60)) + '[[node]]\nname = "n"\nhost = "10.22.0.2"\n[[output]]\nnode = "n"\n'
    site, scenery = site_of(text), scenery_of(ball("ball", (0, 2, 0), 0.5, RED))
    network._PIDFD_GETFD = -1
    with machines(Path(folder), "10.22.0.2"):
        Cluster(site, scenery, "test", headless=True).close()
        Machine(os.getpid()).run("ip", "address", "add", "11.0.0.1/32", "dev", "lo")
        with pytest.raises(WorkbenchError, match=r"cannot be kept to lan.*public address 11\.0\.0\.1"):
            Cluster(site, scenery, "test", headless=True)


def test_a_port_that_cannot_be_confined_is_refused_only_beside_a_public_address(tmp_path):
    finished = isolated(with_a_port_that_cannot_be_confined, tmp_path)
    assert finished.returncode == 0, finished.stderr
    assert finished.stderr.count("open on every interface") == 1


def test_nodes_on_other_machines_draw_keep_to_one_network_and_outlive_a_crash(tmp_path):
    finished = isolated(across_machines, tmp_path)
    assert finished.returncode == 0, finished.stderr
    assert 'node "near" on 10.22.0.2 died' in finished.stderr
    assert re.search(r"connection to .*10.22.0.3.* closed", finished.stderr)
    assert 'node "far" on 10.22.0.3 hangs' in finished.stderr
