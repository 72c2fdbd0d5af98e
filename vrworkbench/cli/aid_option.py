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

    from vrworkbench.scene.model import AIDS

    if aid is not None and aid not in AIDS:
        raise InputError(f"--aid: {unknown('aid', aid, AIDS)}")
    return replace(scene, aid=aid or scene.aid)
