"""The `--aid` option, for every command that starts a simulation."""

from typing import TYPE_CHECKING, Annotated

import typer

from vrworkbench.errors import InputError, unknown

if TYPE_CHECKING:
    from vrworkbench.scene.model import Scene

Aid = Annotated[
    str | None,
    typer.Option(metavar="none|faces|plane", help="The placement aid. By default the scene's, or none."),
]


def with_aid(scene: "Scene", aid: str | None) -> "Scene":
    from msgspec.structs import replace

    from vrworkbench.cad.meshes import load_meshes
    from vrworkbench.scene.model import AIDS
    from vrworkbench.simulation.aids.catalogue import check_declared

    if aid is not None and aid not in AIDS:
        raise InputError(f"--aid: {unknown('aid', aid, AIDS)}")
    # Here, a wrong face is reported as bad input, before the simulation's own process would meet it.
    declaring = {
        (p.shape_key, p.attracted, p.attracting): p for p in scene.parts if p.attracted or p.attracting
    }
    parts = list(declaring.values())
    for part, mesh in zip(parts, load_meshes(parts, scene.source), strict=True):
        check_declared(part, mesh, scene.source)
    return replace(scene, aid=aid or scene.aid)
