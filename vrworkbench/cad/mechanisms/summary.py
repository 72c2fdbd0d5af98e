"""A scene's mechanism, as JSON and as text."""

from collections.abc import Sequence
from typing import Any

from vrworkbench.cad.mechanisms.freedoms import Freedom, Motions
from vrworkbench.cad.sizes import metric
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.scene.mechanisms import Coupling
from vrworkbench.scene.model import Mate, Scene

_LINES = 12


def summary(scene: Scene, meshes: Sequence[Mesh]) -> dict[str, Any]:
    motions = Motions(scene, meshes)
    joints: list[Coupling | Mate] = [*scene.couplings, *scene.mates]
    return {
        "freedoms": [_freedom(each) for each in motions.freedoms],
        "couplings": [
            {"parts": each.parts, "kind": each.kind, "teeth": each.teeth, "text": coupling_text(each)}
            | ({"ratio": each.ratio} if each.kind == "gear" else {"lead": each.lead or None})
            for each in scene.couplings
        ],
        "bearings": [each.parts for each in scene.bearings],
        "unsure": [
            {"parts": each.parts, "kind": each.kind, "why": each.unsure} for each in joints if each.unsure
        ],
        "rigid": motions.rigid,
    }


def _freedom(freedom: Freedom) -> dict[str, Any]:
    kinematics, whole, axis = freedom.kinematics, freedom.kinematics.whole, freedom.joint.axis
    return {
        "part": freedom.part,
        "kind": "slide" if freedom.slides else "turn",
        "point": freedom.joint.point,
        "axis": axis * (1 if max(axis, key=abs) > 0 else -1),
        "moves": [whole.scene.parts[whole.lead(kinematics.links[place])].name for place in freedom.moving],
        "ratios": [
            {"part": name, "lead" if slides else "ratio": rate} for name, rate, slides in freedom.ratios()
        ],
    }


def coupling_text(coupling: Coupling) -> str:
    if coupling.kind == "gear":
        teeth = f"{coupling.teeth[0]} and {coupling.teeth[1]} teeth, " if coupling.teeth else ""
        return f"{'belt' if coupling.belt else 'gears'}: {teeth}ratio {coupling.ratio:+.6g}"
    if coupling.kind == "rack":
        return f"rack: {metric(abs(coupling.lead))} a turn"
    hand = "right" if coupling.lead > 0 else "left"
    return (
        f"screw: lead {metric(abs(coupling.lead))}, {hand}-handed" if coupling.lead else "screw: no lead yet"
    )


def summary_lines(found: dict[str, Any]) -> list[str]:
    """Nothing, for an assembly in which nothing moves."""
    sections = {
        "Freedoms": [_freedom_text(each) for each in found["freedoms"]],
        "Couplings": [f"{' and '.join(each['parts'])}, {each['text']}" for each in found["couplings"]],
        "Bearings": [f"{parts[1]} in {parts[0]}, with {len(parts) - 2} more" for parts in found["bearings"]],
        "Unsure": [
            f"{' and '.join(each['parts'])}, {each['kind']}: {each['why']}" for each in found["unsure"]
        ],
        "Rigid": found["rigid"],
    }
    lines = []
    for title, rows in sections.items():
        shown = rows[:_LINES] + ([f"and {len(rows) - _LINES:,} more"] if len(rows) > _LINES else [])
        lines += [f"{'' if number else title:<9} {row}" for number, row in enumerate(shown)]
    if found["unsure"]:
        lines.append(f"{'':<9} Correct these with Ctrl+M in the application, or in the scene file.")
    return lines


def _freedom_text(freedom: dict[str, Any]) -> str:
    others = [name for name in freedom["moves"] if name != freedom["part"]]
    text = f"{freedom['part']} {freedom['kind']}s"
    if others:
        text += f", and moves {others[0]}" + (f" and {len(others) - 1} more" if len(others) > 1 else "")
    ratios = [
        f"{each['part']} {each['ratio']:+.6g}"
        if "ratio" in each
        else f"{each['part']} by {metric(abs(each['lead']))}"
        for each in freedom["ratios"]
    ]
    return text + (f". For each turn: {', '.join(ratios)}" if ratios else "")
