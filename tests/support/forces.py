"""A force server that remembers every field, and judges each by its own arithmetic."""

import struct
import time
from contextlib import contextmanager

import numpy as np

from support.devices import listening, until
from vrworkbench.tracking.emulators.network import VrpnEmulator
from vrworkbench.tracking.emulators.phantom import PhantomEmulator

_POINTS = np.random.default_rng(0).normal(size=(400, 3))
SPHERE = _POINTS / np.linalg.norm(_POINTS, axis=1, keepdims=True)


def force_at(values, position):
    """What VRPN's PHANToM server makes of the sixteen numbers."""
    values = np.asarray(values)
    offset = np.asarray(position) - values[:3]
    inside = np.linalg.norm(offset) <= values[15]
    return values[3:6] + values[6:15].reshape(3, 3) @ offset if inside else np.zeros(3)


def strongest(values):
    """Anywhere within the radius. A linear field is strongest on the sphere."""
    values = np.asarray(values)
    return np.linalg.norm(values[3:6] + values[15] * SPHERE @ values[6:15].reshape(3, 3).T, axis=1).max()


def on_the_wire(field):
    return struct.unpack(">16f", struct.pack(">16f", *field.values()))


@contextmanager
def force_server(held=False):
    """Its `fields` are all that it was sent, and `times` when. With `held`, forces move the stylus.

    A bystander stays connected, so that the server never clears a field by itself.
    """
    with PhantomEmulator() if held else VrpnEmulator(name="Phantom") as server:
        server.fields, server.times = [], []
        usual = server.server.on_message

        def hear(message):
            usual(message)
            if message.kind == "vrpn_ForceDevice Force_Field":
                server.times.append(time.monotonic())
                server.fields.append(struct.unpack(">16f", message.payload))

        server.server.on_message = hear
        with listening(server.address) as (_, reports):
            until(lambda: reports.clear() or server.server.client_count)
            yield server


def is_off(server):
    return not any(server.field.values())


def feels(server, newtons, tolerance=0.02):
    return np.allclose(server.force, newtons, atol=tolerance, rtol=0)


def assert_gentle(fields, limit=3.0):
    """No field is over the limit anywhere, and each that follows a stop is faint."""
    assert max(map(strongest, fields)) <= limit
    for before, field in zip([(0.0,) * 16, *fields], fields, strict=False):
        if not any(before):
            assert strongest(field) < 0.1 * limit
