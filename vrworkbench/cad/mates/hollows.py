"""Round hollows that a part lies in as it would in a bearing, but that are no joint."""

from vrworkbench.cad.mates.fits import MateCandidate
from vrworkbench.cad.mates.roles import PRESSED, Roles
from vrworkbench.cad.mates.round_fits import profile

_ROTOR_BORE, _ROTOR_LENGTH = 0.45, 1.5  # in radii; a bearing that is drawn solid is shorter
_THROUGH = 0.4  # of its length: with less in it, it is a shaft with a screw in its end


def is_hollow_only(fit: MateCandidate, roles: Roles) -> bool:
    return _only_locks(fit, roles) or _only_surrounds(fit, roles)


def _only_locks(fit: MateCandidate, roles: Roles) -> bool:
    """Whether it is a hollow in the rim of a wheel, such as a Geneva drive's, and no half of a bearing."""
    if not fit.split or sum(each.split and each.axis == fit.axis for each in roles.rounds[fit.second]) > 1:
        return False
    return any(
        own.axis != fit.axis and not own.split and profile(fit.first, own.point, own.direction).centred
        for own in roles.rounds[fit.first]
        if abs(own.direction @ fit.direction) > 0.999
    )


def _only_surrounds(fit: MateCandidate, roles: Roles) -> bool:
    """Whether it is the chamber round a rotor that is borne by its own shaft, and so is no pin in a hole."""
    if fit.kind != "round" or fit.missing or fit.play <= 0:
        return False
    if any(body in roles.gears for own in roles.rounds[fit.second] for body in own.bodies):
        return False
    shape = profile(fit.second, fit.point, fit.direction)
    shafts = (
        own.second
        for own in roles.rounds[fit.second]
        if own.first is fit.second and own.axis == fit.axis and own.radius < _ROTOR_BORE * fit.radius
        if own.play > PRESSED  # else it is a post on its bolt
        if min(own.spans[1::2]) - max(own.spans[::2]) > _THROUGH * (shape.high - shape.low)
    )
    borne = any(
        each.axis == fit.axis and fit.second not in each.bodies for s in shafts for each in roles.rounds[s]
    )
    return borne and (not shape.revolved or shape.high - shape.low > _ROTOR_LENGTH * fit.radius)
