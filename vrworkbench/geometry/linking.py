"""Whether two closed surfaces are linked as a chain's links are. No motion then parts them."""

import itertools

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra, minimum_spanning_tree
from scipy.spatial import cKDTree

from vrworkbench.geometry.surface import Surface, dots, groups, unit
from vrworkbench.spatial.pose import Floats

_MOST_LOOPS, _MOST_POINTS = 40, 50_000


def handles_of(surface: Surface) -> list[Floats]:
    """Loops of vertices, round and through each handle: Erickson and Whittlesey's greedy basis."""
    count, (one, other) = len(surface.vertices), surface.edges.T
    lengths, graph = _edge_graph(surface)
    roots = np.unique(groups(count, surface.edges), return_index=True)[1]
    depths, parents, _ = dijkstra(graph, False, roots, return_predecessors=True, min_only=True)
    spare = np.flatnonzero((parents[one] != other) & (parents[other] != one))
    spare = spare[np.argsort(-(depths[one] + depths[other] + lengths)[spare], kind="stable")]
    # The edges that neither that tree nor one of the faces has each close a loop. Ranks name them.
    ranks = np.arange(1.0, len(spare) + 1)
    dual = coo_array((ranks, tuple(surface.neighbours[spare].T)), (len(surface.faces),) * 2)
    left = spare[~np.isin(ranks, minimum_spanning_tree(dual).data)]
    loops = []
    for ends in surface.edges[left].tolist():
        up, down = ([end] for end in ends)
        while up[-1] != down[-1]:
            deeper = up if depths[up[-1]] > depths[down[-1]] else down
            deeper.append(int(parents[deeper[-1]]))
        loops.append(surface.vertices[up + down[-2::-1]])
    return loops


def _edge_graph(surface: Surface) -> tuple[Floats, coo_array]:
    count, (one, other) = len(surface.vertices), surface.edges.T
    lengths = np.linalg.norm(surface.vertices[one] - surface.vertices[other], axis=1)
    return lengths, coo_array((lengths, (one, other)), (count, count))


def way_over(surface: Surface, start: int, end: int) -> Floats:
    """The vertices of the shortest way along edges from one face to another; none if there is no way."""
    first, way = surface.faces[start, 0], [int(surface.faces[end, 0])]
    parents = dijkstra(_edge_graph(surface)[1], False, first, return_predecessors=True)[1]
    while way[-1] != first and way[-1] >= 0:
        way.append(int(parents[way[-1]]))
    return surface.vertices[way[::-1] if way[-1] == first else []]


def link_between(own: list[Floats], others: list[Floats], margin: float) -> Floats | None:
    """Where two of these loops that are linked come nearest, if that is no nearer than the margin."""
    pairs = (
        (one, other)
        for one, other in itertools.product(own, others)
        if ((one.min(axis=0) <= other.max(axis=0)) & (other.min(axis=0) <= one.max(axis=0))).all()
    )
    for one, other in itertools.islice(pairs, _MOST_LOOPS**2):
        if abs(linking_number(one, other)) > 0.5:
            (points, step), (theirs, their_step) = (_sampled(each, margin / 2) for each in (one, other))
            gaps = cKDTree(theirs).query(points)[0]
            if gaps.min() > margin + (step + their_step) / 2:
                return np.asarray(points[gaps.argmin()])
    return None


def linking_number(one: Floats, other: Floats) -> float:
    """Gauss's integral, as the solid angles that each two segments span."""
    a = unit(one[:, None] - other)
    b, d = np.roll(a, -1, axis=0), np.roll(a, -1, axis=1)
    c = np.roll(b, -1, axis=1)
    halves = (
        np.arctan2(dots(p, np.cross(q, r)), 1 + dots(p, q) + dots(q, r) + dots(r, p))
        for p, q, r in ((a, b, c), (a, c, d))
    )
    return float(sum(each.sum() for each in halves)) / (2 * np.pi)


def evenly(loop: Floats, count: int) -> Floats:
    return _sampled(loop, 0.0, count)[0]


def _sampled(loop: Floats, step: float, most: int = _MOST_POINTS) -> tuple[Floats, float]:
    """Evenly, with the step that it took."""
    closed = np.vstack((loop, loop[:1]))
    marks = np.cumsum([0.0, *np.linalg.norm(np.diff(closed, axis=0), axis=1)])
    step = max(step, marks[-1] / most)
    return np.column_stack([np.interp(np.arange(0, marks[-1], step), marks, each) for each in closed.T]), step
