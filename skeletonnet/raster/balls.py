"""From discs, or balls, to pixels."""

import numpy as np

from skeletonnet.compiled import compiled


def fill_balls(
    image: np.ndarray, centres: np.ndarray, radii: np.ndarray, labels: np.ndarray, metric: np.ndarray | None = None
) -> np.ndarray:
    """Give each pixel whose centre lies in a ball that ball's label, in place. Every ball takes at least one pixel.

    ``offset @ metric`` has the true length of an offset in pixels; by default, pixels are square.
    """
    gram = np.eye(image.ndim) if metric is None else metric @ metric.T
    reach = np.sqrt(np.diag(np.linalg.inv(gram)))
    radii = np.maximum(radii, np.sqrt(np.trace(gram)) / 2 + 0.003)
    _fill(image.reshape(-1), np.array(image.shape), centres, radii, labels, gram, reach)
    return image


@compiled
def _fill(
    flat: np.ndarray,
    shape: np.ndarray,
    centres: np.ndarray,
    radii: np.ndarray,
    labels: np.ndarray,
    gram: np.ndarray,
    reach: np.ndarray,
) -> None:
    """Row by row. `gram` gives squared lengths, and a ball of radius 1 spans `reach` pixels each way on each axis.

    Neighbouring balls cover nearly the same pixels. So each row keeps its `latest` stretch of one label, as its start,
    its stop and that label, and only what lies beyond it is painted.
    """
    last = len(shape) - 1
    latest = np.zeros((len(flat) // max(shape[last], 1), 3), np.int32)
    low, sides, offset = np.empty(last, np.int64), np.empty(last, np.int64), np.empty(last)
    for ball in range(len(centres)):
        centre, radius, rows = centres[ball], radii[ball], 1
        for axis in range(last):
            low[axis] = max(0, int(np.ceil(centre[axis] - radius * reach[axis])))
            sides[axis] = max(0, min(shape[axis], int(centre[axis] + radius * reach[axis] + 1)) - low[axis])
            rows *= sides[axis]
        for row in range(rows):
            start, rest = 0, row
            for axis in range(last):
                rest, step = divmod(rest, sides[axis]) if axis < last - 1 else (0, rest)
                offset[axis], start = low[axis] + step - centre[axis], start * shape[axis] + low[axis] + step
            # The row meets the ball where a quadratic in the last coordinate is negative.
            linear, constant = 0.0, -(radius**2)
            for a in range(last):
                linear += gram[a, last] * offset[a] / gram[last, last]
                for b in range(last):
                    constant += gram[a, b] * offset[a] * offset[b]
            half = np.sqrt(linear**2 - constant / gram[last, last])
            if half >= 0:
                left, right = int(np.ceil(centre[last] - linear - half)), int(centre[last] - linear + half + 1)
                left, right, line = max(left, 0), min(max(right, 0), shape[last]), start * shape[last]
                begin, end = latest[start, 0], latest[start, 1]
                if latest[start, 2] != labels[ball] or right < begin or left > end:
                    begin = end = right
                flat[line + left : line + begin] = flat[line + end : line + right] = labels[ball]
                latest[start, 0], latest[start, 1], latest[start, 2] = min(left, begin), max(right, end), labels[ball]
