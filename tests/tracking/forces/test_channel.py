import struct
import time
from contextlib import closing, contextmanager

import pytest
from support.devices import listening, started, until
from support.forces import assert_gentle, feels, force_server, is_off

from vrworkbench.site.haptics import ForceSettings
from vrworkbench.spatial.pose import Pose
from vrworkbench.tracking.forces import channel as module
from vrworkbench.tracking.forces.channel import ForceChannel
from vrworkbench.tracking.forces.shaping import spring_law

PULL = spring_law((0.0, 0.02, 1.0), 60)


@contextmanager
def channel_to(server, options=""):
    with (
        listening(server.address + options) as (device, _),
        closing(ForceChannel(device, ForceSettings(ramp=0.2))) as channel,
    ):
        yield channel


def push_until(channel, condition, law=PULL):
    until(lambda: channel.push(law) or condition())


def test_every_fault_stops_the_force_and_it_comes_back_gently(monkeypatch):
    monkeypatch.setattr(module, "REST_AFTER_A_FAULT", 0.5)
    with force_server() as server, channel_to(server) as channel:

        def pull():
            push_until(channel, lambda: feels(server, (0, 1.2, 0)))

        def is_off_because(words):
            return is_off(server) and words in (channel.problem or "")

        pull()
        until(lambda: is_off_because("a frame took over"))
        pull()
        stylus, server.poses[0] = server.poses[0], None
        push_until(channel, lambda: is_off_because("not being tracked"))
        server.poses[0] = stylus
        pull()
        server.server.send("Phantom", [("vrpn_ForceDevice Force_Error", struct.pack(">i", 2))])
        push_until(channel, lambda: is_off_because("reported a fault"))
        pull()
        push_until(channel, lambda: is_off(server), law=None)
        pull()
        push_until(channel, lambda: is_off_because("could not be worked out"), law=lambda _: 1 / 0)
        count, end = len(server.fields), time.monotonic() + 0.2
        push_until(channel, lambda: time.monotonic() > end)
        assert len(server.fields) == count
    assert_gentle(server.fields)


def test_the_field_follows_the_stylus_and_is_in_the_servers_own_unit():
    with force_server() as server:
        server.poses[0] = Pose((0.0, 0.0, 1000.0))
        with channel_to(server, "?unit=mm") as channel:
            push_until(channel, lambda: feels(server, (0, 1.2, 0)))
            server.poses[0] = Pose((0.0, 20.0, 1300.0))
            push_until(channel, lambda: feels(server, (0, 0, -2.7)))
            assert server.field.radius == pytest.approx(12)
        until(lambda: is_off(server))
    assert_gentle(server.fields)


def test_there_is_no_force_without_the_guard():
    with force_server() as server, channel_to(server) as channel:
        push_until(channel, lambda: feels(server, (0, 1.2, 0)))
        channel._guard._process.kill()
        push_until(channel, lambda: is_off(server) and "guards them has ended" in (channel.problem or ""))


def test_the_trial_spring_is_capped_and_is_stopped_when_its_process_is_killed():
    with (
        force_server() as server,
        started("devices", "spring", server.address, "--stiffness", 200) as (run, _),
    ):
        server.poses[0] = Pose((0.2, 0.0, 1.0))
        until(lambda: feels(server, (-2.7, 0, 0)))
        run.kill()
        until(lambda: is_off(server))
    assert_gentle(server.fields)
