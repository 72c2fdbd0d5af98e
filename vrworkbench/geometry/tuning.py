"""The numbers that contact on the true surfaces is tuned by, each with its reason. Lengths are in metres.

Kernels are compiled again when this file changes.
"""

# Contact acts this far outside surfaces that have been shrunk to make room for it. The shrunk surfaces
# then never cross, and a corner slides over a seam or a groove as long as it sinks by less.
SKIN = 10e-6
# Each surface also gives by this much, so that a fit with no clearance slides.
GIVE = 4e-6
# A large mesh gives more, since files hold about six digits; a tiny one less, or it would have no walls.
GIVE_OF_SIZE = 4e-6
MOST_GIVE_OF_SIZE = 0.004
MOST_GIVE_OF_THICKNESS = 0.1  # and so does a shim
# A sharp corner is drawn in further than a face, so it can rest this deep. `clash` allows for that.
DEEPEST_REST = 30e-6
# An edge that bends less, in radians, lies in a flat face. Its neighbours' corners meet things first.
FLAT_BEND = 2e-4
# A blow can drive a corner past the skin. Up to this depth it is still known to be on the wrong side.
BEHIND = 3 * SKIN
# How far past the rim of its triangle or edge a contact lasts, so that corner on corner does not flicker.
RIM = 0.2 * SKIN
# Features that pass behind each other have their triangles tested this often, and after any longer stride.
UNTESTED_TRAVEL = 0.1e-3
# What lies this near an overlap that is tolerated counts as part of it: more, the deeper that is.
LEAST_FUZZ = 30e-6
MOST_FUZZ = 0.3e-3
# And it may grow by this much, or a shaft that turns in it would catch on every facet.
PROBE_PLAY = 20e-6
# An overlap up to this share of a part's least width is trimmed off it. Deeper, it would lose its shape.
MOST_TRIM = 0.3
# A slighter one than this is a press fit at worst, wherever else on the other part it goes.
LEAST_GUARDED = 50e-6
# Of a shaft's radius: what lies past a longer neck is another feature. A thread's grooves are shorter.
NECK = 0.15

# Newtons a metre for each contact: a hand's 300 N sinks it by 3 µm. From that depth on it is a hundred
# times as stiff, so that a blow stops within the skin.
STIFFNESS = 2e7
SOFT_DEPTH = 3e-6
HARDENING = 100.0
# Dry friction is smoothed over this much slip in a step: a load of 80 % creeps by 0.03 mm a second.
CREEP = 2e-8
# Rigid bodies with dry friction lock for good when a tight fit is entered crookedly, where real ones give.
# So forces that cancel each other earn a tenth of their friction, and none past this many newtons.
PINCH_SHARE = 0.1
MOST_PINCH = 20.0

# A few well spread contacts hold a face as firmly as its thousands of corners would.
MOST_CONTACTS = 48
NEW_CONTACTS = 10
# Rounds of solving and sweeping in a step. After these the step is cut short of the first crossing.
ROUNDS = 8
NEWTON_STEPS = 25
# Joules: a correction that is worth less moves a part of 20 g by under 20 nm.
SETTLED = 4e-12

# Features that could meet within a margin of motion are listed, and the list lasts for several steps.
USUAL_MARGIN = 0.25e-3
LEAST_MARGIN = 0.1e-3
MARGIN_STEPS = 4.0
# Work is counted in box tests, of about 20 ns each, so that runs repeat whatever the machine's load.
# Past the first number a pair's margin shrinks; past the second, lists wait and the parts go slower.
LIST_WORK = 30_000
STEP_WORK = 45_000
# Parts on a joint count as on its axis within this much, which is less than two surfaces' give. Their
# distances from it are measured once a list has taken this much work.
ON_AXIS = 6e-6
WORTH_SPANS = 3000

# A piece looks for the shapes near it once it has gone this far, or for this many steps if it is quick.
USUAL_SLACK = 5e-3
LEAST_SLACK = 1e-3
SLACK_STEPS = 10.0
TOP_SPEED = 50.0
# Radians in a step. The sweep follows a pair's way by its two ends, and would lose a wilder turn.
MOST_TURN = 0.2
# Among pieces heavier than this many kilograms, contacts are stiffer in proportion.
STIFF_MASS = 2.0

# A joint bears its whole strength once it has given this much. The skin is thicker, so surfaces decide.
JOINT_GIVE = 2e-6
# One that closes a loop gives more, since axes that were fitted to meshes are never quite parallel.
LOOP_GIVE = 100e-6
# A brake or a joint's friction is smoothed over less slip than a contact's, since it holds loads for long.
JOINT_CREEP = 2e-9
# Steps in which a mate brings a part onto its axis; and how it then draws the part to its seat.
CORRECTION_STEPS = 50
DRAW_SPEED = 0.3
DRAW_RATE = 0.15  # of what is left, in a step
# Metres a step: an overlap that was not drawn so, as PyBullet leaves them, is pushed out gently.
EASING = 5e-6
