"""Make one outward-facing solid of a part's triangles, and say what that took."""

from collections import Counter
from dataclasses import replace

import manifold3d
import numpy as np

from vrworkbench.cad.readers.model import Compound, joined
from vrworkbench.cad.repair import topology
from vrworkbench.cad.repair.holes import fill_holes, stitch
from vrworkbench.geometry.booleans import manifold_of
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.geometry.surface import groups, members

Repairs = dict[str, int]  # how many of each: turned_faces, repeated_faces, stitched_edges, filled_holes, ...

_CRACK = 1e-4  # of the part's size
_CURVED_CRACK = 5e-3  # where two faces divide one curve at different points
_MAX_UNITED = 2_000
_ROUNDS = 3
_SLIT = 1e-3
_NEARLY = 0.05  # of a surface's area


def repair(raw: Mesh) -> tuple[Mesh, Repairs]:
    """Welded and, where it can be, closed. "open_edges" counts what is left. The result may have no faces."""
    if not isinstance(raw, Compound):
        return _repair(raw, fill=True)
    results = [_repair(body.mesh, fill=body.kind == "solid") for body in raw.bodies]
    repairs = sum((Counter(made) for _, made in results), Counter[str]())
    closed = [mesh for mesh, made in results if len(mesh.faces) and "open_edges" not in made]
    if len(closed) > 1:
        united, count = _unite(closed)
        closed, repairs = [united], repairs + Counter(united_solids=count)
    whole = joined(closed + [mesh for mesh, made in results if "open_edges" in made])
    return replace(whole, sheet=not closed and all(body.kind == "surface" for body in raw.bodies)), dict(
        repairs
    )


def repair_as_sheet(raw: Mesh) -> tuple[Mesh, Repairs]:
    """With its cracks closed, and its openings left."""
    mesh, repairs = _repair(raw, fill=False)
    return replace(mesh, sheet=True), repairs


def nearly_closed(mesh: Mesh) -> bool:
    """Whether its gaps are so few and small that it was meant as a solid."""
    filled = fill_holes(mesh)[0]
    areas = np.linalg.norm(topology.area_vectors(filled), axis=1)
    if filled.closed:
        return bool(areas[len(mesh.faces) :].sum() <= _NEARLY * areas.sum())
    # Ragged gaps cannot be filled. A sheet's rim is at least that of a disc, but so is a long crack's.
    leak = np.linalg.norm(topology.area_vectors(mesh).sum(axis=0))
    return bool(
        leak < _NEARLY * areas.sum() and abs(topology.volume_shares(mesh).sum()) > 0.01 * areas.sum() ** 1.5
    )


def cut_out(raw: Mesh, cutters: list[Mesh]) -> Mesh | None:
    """The solid less the others. None if one of them is not a solid."""
    mesh = repair(raw)[0]
    meshes = (mesh, *(repair(cutter)[0] for cutter in cutters))
    solids = [manifold_of(each.vertices, each.faces) for each in meshes]
    if any(solid.is_empty() for solid in solids):
        return None
    return _mesh_of(manifold3d.Manifold.batch_boolean(solids, manifold3d.OpType.Subtract), mesh)


def _repair(raw: Mesh, *, fill: bool) -> tuple[Mesh, Repairs]:
    mesh = topology.weld(raw)
    if not topology.area_vectors(mesh).any():
        return joined([]), {}
    repairs: Repairs = {}
    mesh, repairs["repeated_faces"] = _drop_repeats(mesh)
    if _open(mesh):
        mesh, repairs["turned_faces"] = _agree(mesh)
    if gaps := _open(mesh):
        size, left = topology.size_of(mesh.vertices), gaps
        # Welding a rim may shrink a small hole to a point.
        welds = [(topology.weld_rims, _CRACK)] if fill else []
        for mend, width in (*welds, (stitch, _CRACK), (stitch, _CURVED_CRACK)):
            # Faces that come together only now may turn out to face opposite ways.
            mended, turned = _agree(mend(mesh, width * size)) if left else (mesh, 0)
            if len(mended.faces) and _open(mended) < left:
                mesh, left = mended, _open(mended)
                repairs["turned_faces"] += turned
        repairs["stitched_edges"] = gaps - left
        slit = None if fill else _SLIT * size
        mesh, repairs["filled_holes"] = fill_holes(mesh, slit)
        # A patch skips rim vertices that lie in a row, and covers half of a rim that crosses itself.
        for _ in range(_ROUNDS):
            if repairs["filled_holes"] and _open(mesh):
                mesh = fill_holes(stitch(mesh, topology.noise_of(mesh.vertices)), slit)[0]
        repairs["open_edges"] = _open(mesh)
    mesh, turned = _face_outwards(mesh)
    repairs["turned_faces"] = repairs.get("turned_faces", 0) + turned
    if not repairs.get("open_edges"):
        mesh, repairs["united_solids"] = _unite([mesh])
    mesh = topology.renumbered(mesh, np.arange(len(mesh.vertices)))
    return mesh, {what: count for what, count in repairs.items() if count}


def _open(mesh: Mesh) -> int:
    return len(topology.open_edges(mesh.faces)[0])


def _turned(mesh: Mesh, which: np.ndarray) -> tuple[Mesh, int]:
    faces = np.where(which[:, None], mesh.faces[:, ::-1], mesh.faces)
    return Mesh(mesh.vertices, faces, mesh.face_colors, mesh.rounds), int(which.sum())


def _drop_repeats(mesh: Mesh) -> tuple[Mesh, int]:
    """Keep one of equal faces. Two back to back are a wall between solids, unless all their shell is so."""
    first = topology.equal_rows(np.sort(mesh.faces, axis=1))
    kept = first == np.arange(len(first))
    if kept.all():
        return mesh, 0
    signs = np.sign(mesh.faces[:, [1, 2, 0]] - mesh.faces).prod(axis=1)
    walls = np.bincount(first, signs)[first] == 0
    shell = topology.shells(mesh)
    two_sided = np.bincount(shell, walls) > 0.9 * np.bincount(shell)
    kept &= ~walls | two_sided[shell]
    return topology.with_faces(mesh, mesh.faces[kept], kept), int((~kept).sum())


def _agree(mesh: Mesh) -> tuple[Mesh, int]:
    """Turn the faces that disagree with most of their neighbours' surface."""
    edges, count = topology.directed_edges(mesh.faces), len(mesh.faces)
    _, which, uses = np.unique(topology.edge_keys(edges), return_inverse=True, return_counts=True)
    rows = np.flatnonzero(uses[which] == 2)
    one, other = rows[np.argsort(which[rows], kind="stable")].reshape(-1, 2).T
    clash = edges[one, 0] == edges[other, 0]
    if not clash.any():
        return mesh, 0
    # Node f is face f as it stands and node count + f is the face turned; links join those that agree.
    links = np.column_stack((one // 3, other // 3 + count * clash))
    labels = groups(2 * count, np.concatenate((links, (links + count) % (2 * count))))
    areas = np.linalg.norm(topology.area_vectors(mesh), axis=1)
    votes = np.bincount(labels[:count], areas, 2 * count) * (1 + 1e-12 * np.arange(2 * count))
    return _turned(mesh, votes[labels[count:]] > votes[labels[:count]])


def _face_outwards(mesh: Mesh) -> tuple[Mesh, int]:
    """Turn the closed shells that are inside out, but not the cavities within others."""
    shell = np.unique(topology.shells(mesh), return_inverse=True)[1]
    volumes = np.bincount(shell, topology.volume_shares(mesh))
    volumes[shell[topology.open_edges(mesh.faces)[1] // 3]] = 0
    if (volumes >= 0).all():
        return mesh, 0
    boxes = np.array(
        [Mesh(mesh.vertices[mesh.faces[faces].ravel()], faces).bounds() for faces in members(shell)]
    )
    turn = np.zeros(len(volumes), bool)
    for index in np.argsort(-np.abs(volumes))[:_MAX_UNITED]:
        around = np.flatnonzero(
            (boxes[:, 0] < boxes[index, 0]).all(1) & (boxes[:, 1] > boxes[index, 1]).all(1)
        )
        if len(around):
            turn[index] = turn[around[np.abs(volumes[around]).argmax()]]
        else:
            turn[index] = volumes[index] < 0
    return _turned(mesh, turn[shell])


def _unite(bodies: list[Mesh]) -> tuple[Mesh, int]:
    """Merge solids that run into each other, leaving only their outer surface."""
    mesh = joined(bodies) if len(bodies) > 1 else bodies[0]
    _, uses = np.unique(topology.edge_keys(topology.directed_edges(mesh.faces)), return_counts=True)
    if uses.max() == 2 and len(np.unique(topology.shells(mesh))) == 1:
        return mesh, 0
    if len(np.unique(topology.shells(mesh))) > _MAX_UNITED:
        return mesh, 0
    # Body by body, since a cavity that lies within two of them could be taken for the other's.
    starts = np.cumsum([0] + [len(body.faces) for body in bodies[:-1]]).tolist()
    wholes = [
        manifold_of(body.vertices, body.faces, start) for body, start in zip(bodies, starts, strict=False)
    ]
    if any(whole.is_empty() for whole in wholes):
        return mesh, 0
    pieces = [piece for whole in wholes for piece in whole.decompose()]
    solids = [piece for piece in pieces if piece.volume() > 0]
    if len(solids) < 2:
        return mesh, 0
    union = manifold3d.Manifold.batch_boolean(solids, manifold3d.OpType.Add)
    cavities = [piece for piece in pieces if piece.volume() <= 0]
    volumes = [solid.volume() for solid in solids]
    left = sum(piece.volume() > 0 for piece in union.decompose())
    # With cavities, a solid may lie inside one, and the union would swallow it.
    swallows = cavities and union.volume() < sum(volumes) - 0.999 * min(volumes)
    if left == len(solids) or swallows or union.volume() < 0.999 * max(volumes):
        return mesh, 0
    return joined([_mesh_of(piece, mesh) for piece in (union, *cavities)]), len(solids) - left + 1


def _mesh_of(solid: manifold3d.Manifold, source: Mesh) -> Mesh:
    """With the colours and surfaces of the faces that it was made from."""
    found = solid.to_mesh64()
    sources = np.minimum(np.array(found.face_id, np.int64), len(source.faces) - 1)
    mesh = topology.with_faces(source, np.array(found.tri_verts, np.int64).reshape(-1, 3), sources)
    return replace(mesh, vertices=np.array(found.vert_properties)[:, :3])
