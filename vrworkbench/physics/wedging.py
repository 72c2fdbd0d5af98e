"""Free a pushed part that is wedged between opposite walls.

Rigid bodies with dry friction lock for good when a tight fit is entered crookedly. Real ones give a
little, and a real hand shakes them loose. So while a part is caught like that, it is slippery.
"""

from itertools import combinations

from vrworkbench.physics.contacts import Contacts
from vrworkbench.physics.mechanism import Motion
from vrworkbench.spatial.vectors import ZERO, across, dot, length, unit

WEDGING_STEPS = 10
_SLIPPERY = 0.1  # of its friction
_STUCK_SPEED = 0.02
_OPPOSED = -0.3
_MOST_NORMALS = 12


def ease_if_wedged(contacts: Contacts, motion: Motion) -> None:
    wedged = False
    force = motion.push[0] if motion.push else ZERO
    if force != ZERO and (motion.wedged or dot(motion.lead.velocity, unit(force)) < _STUCK_SPEED):
        normals = [across(normal, unit(force)) for _, normal in contacts.touching(motion.lead)]
        sideways = [normal for normal in normals if length(normal) > 0.5]
        sideways = sideways[:: 1 + len(sideways) // _MOST_NORMALS]
        wedged = any(dot(one, other) < _OPPOSED for one, other in combinations(sideways, 2))
    if wedged != motion.wedged:
        motion.wedged = wedged
        contacts.set_friction(motion.lead, _SLIPPERY if wedged else 1.0)
