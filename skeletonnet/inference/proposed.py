"""A shape's skeleton as the best part of what geometry proposes."""

import numpy as np

from skeletonnet.axis.exact.voronoi import MAX_OUTLINE, check_outline
from skeletonnet.axis.proposal import Proposal
from skeletonnet.axis.scores import score_by_geometry
from skeletonnet.axis.strokes import Strokes, find_strokes
from skeletonnet.encoding.slim import Slim
from skeletonnet.inference.network import Model, resolve
from skeletonnet.masks import check_foreground
from skeletonnet.raster import holes
from skeletonnet.raster.runs import blank, scan
from skeletonnet.skeleton.paths import Paths, concatenate
from skeletonnet.skeleton.tips import trim_tips
from skeletonnet.skeleton.tracing import trace
from skeletonnet.skeleton.transform import Transform
from skeletonnet.skeleton.widths import centre

_SQUARE_ENOUGH = 1.25  # a pixel's longer side over its shorter, for telling strokes by their pixels
_MAJOR = 20.0  # pixels of reach; the presets keep every such node, so they need not be asked
_WHOLE = np.s_[0:, 0:]


class OnAxis:
    """The best part of the exact axis, as a network or geometry alone scores it. `ids` is a `box` of the image."""

    def __init__(
        self,
        ids: np.ndarray,
        box: tuple[slice, ...],
        model: Model,
        detail: float,
        open_border: bool,
        spacing: tuple[float, ...],
    ) -> None:
        self._box, self._proposal = box, Proposal(ids, fill_holes=0, open_border=open_border, spacing=spacing)
        proposal, network = self._proposal, resolve(model)
        if network is None:
            self._scores = score_by_geometry(proposal.axis)
        elif isinstance(network.encoding, Slim) and not network.scores_strokes:
            self._scores = network.encoding.score(proposal, network.run, _MAJOR)
        else:
            self._scores = network.encoding.score(proposal, network.run)
        self._graph = proposal.select(self._scores, network.threshold if network else 0.5, detail)

    def paths(self) -> Paths:
        """The lines, with their discs' radii."""
        points = self._graph.points + [side.start for side in self._box]
        return trace(self._graph._replace(points=points))

    def draw(self, image: np.ndarray) -> None:
        """Put the lines into a blank image."""
        image[self._box] = self._proposal.draw(self._graph)

    def draw_scores(self, picture: np.ndarray) -> None:
        """Put the axis's scores into a blank map."""
        picture[self._box] = self._proposal.score_map(self._scores)


class Proposed:
    """Strokes and volumes are thinned, and other objects get the exact axis. `OwnLines` has the same members."""

    lies_inside = True

    def __init__(
        self,
        shape: np.ndarray,
        model: Model,
        thins_strokes: bool,
        detail: float,
        fill_holes: float | None,
        open_border: bool,
        transform: Transform,
    ) -> None:
        check_foreground(shape)
        runs, is_plane, spacing = scan(shape), shape.ndim == 2, transform.spacing
        if is_plane and len(runs.starts) > MAX_OUTLINE // 2:
            check_outline(shape)
        runs, self.ids, self.filled, hollow = holes.repair(runs, shape, fill_holes, spacing)
        self._metric = transform.metric
        self._parts: list[OnAxis | Strokes] = []
        self._runs = len(runs.starts)
        self.open_border = open_border
        if is_plane:
            if open_border or max(spacing) > _SQUARE_ENOUGH * min(spacing):
                self._parts.append(OnAxis(self.ids, _WHOLE, model, detail, open_border, spacing))
                return
            in_strokes = find_strokes(runs, self.ids) if thins_strokes else np.zeros(len(runs.starts), bool)
            if (count := np.count_nonzero(in_strokes)) < len(in_strokes):
                self._parts.append(OnAxis(*runs.take(~in_strokes).cropped(), model, detail, False, spacing))
                if not count:
                    return
                runs = runs.take(in_strokes)
        self._parts.append(Strokes(runs, self.ids, self._metric, spacing, detail, open_border, hollow))

    def paths(self) -> Paths:
        """The lines, with rough radii."""
        return concatenate([part.paths() if isinstance(part, OnAxis) else self._centred(part) for part in self._parts])

    def image(self, dtype: type | None = None) -> np.ndarray:
        """The lines' pixels, with their ids or as booleans."""
        image = blank(self.ids.shape, dtype or self.ids.dtype, self._runs)
        for part in self._parts:
            part.draw(image)
        return image

    def score(self) -> np.ndarray:
        """The score of each pixel that was proposed."""
        picture = blank(self.ids.shape, np.float32, self._runs)
        for part in self._parts:
            part.draw_scores(picture)
        return picture

    def _centred(self, strokes: Strokes) -> Paths:
        paths = trace(strokes.graph(), is_sorted=True)
        if self.ids.ndim == 3:  # `measure_tubes` centres those
            return paths
        return trim_tips(centre(paths, self._metric, self.ids), self._metric, self.ids)
