"""The built-in images of lines: vessels, cracks, roots and fibres, among things that are not lines."""

from functools import partial

import cv2
import numpy as np

from skeletonnet.compiled import compiled
from skeletonnet.datasets.pairs import Pair, Sample, Splits

WIDEST = 42  # pixels
_MARGIN = 16  # drawn around the image and cut off, so that lines run out of it as real ones do
_FRACTION_BITS = 4
_VISIBLE = 5.0  # no line is fainter than this many deviations of the noise, over the root of its width


def image(seed: int | tuple[int, ...] | np.random.Generator = 0, size: int = 96) -> Sample:
    """A grey image of dark lines, and their centre lines.

    Parameters
    ----------
    seed : int or numpy.random.Generator
    size : int

    Returns
    -------
    image : (size, size) float32 ndarray
        From 0 to 1.
    lines : (size, size) bool ndarray

    Examples
    --------
    >>> picture, lines = image(9, size=328)
    >>> print(picture[lines].mean() < picture.mean())
    True
    """
    rng, side = np.random.default_rng(seed), size + 2 * _MARGIN
    is_rough = rng.random() < 0.4  # cracks in asphalt; otherwise smooth lines in tissue
    is_plain = rng.random() < 0.25  # as a drawing or a micrograph is
    grain = _texture(rng, side, is_rough)
    darkness, lines = np.zeros((side, side), np.float32), np.zeros((side, side), np.uint8)
    contrast = _between(rng, 2.5, 8) if is_rough else _between(rng, 4, 35)
    count = (
        0 if rng.random() < 0.1 else (1 + rng.poisson(0.4 if is_rough else 1.1)) * max(1, round((side / 128) ** 1.2))
    )
    for _ in range(count):
        jagged = rng.random() < (0.25 if is_plain else 0.9 * is_rough)
        is_wide = rng.random() < (0.55 if is_plain else 0.1)
        width = (
            7 + (WIDEST - 7) * rng.random() ** (1 if is_plain else 2)
            if is_wide
            else _between(rng, 1.2, 6 if jagged else 9)
        )
        strength = max(contrast * _between(rng, 0.3, 1.3) * min(1, width / 4) ** 0.7, _faintest(width, contrast))
        heading, through = rng.uniform(0, 2 * np.pi), rng.uniform(_MARGIN, side - _MARGIN, 2)
        back = side * (0.7 if rng.random() < 0.75 else rng.uniform(0, 0.3))
        start = through - back * np.array([np.cos(heading), np.sin(heading)])
        _tree(rng, darkness, lines, start, heading, back + side * rng.uniform(0.3, 0.9), width, strength, jagged)
    if not is_plain and rng.random() < (0.3 if is_rough else 0.85):
        darkness += _streaks(rng, side, contrast)
    if is_rough and rng.random() < 0.85:  # a crack opens and closes
        darkness *= np.maximum(1 + rng.uniform(0.2, 0.6) * _noise(rng, side, rng.uniform(1, 3)), 0.05)
    scene = (0 if is_plain else _clutter(rng, side, contrast, is_rough)) - darkness
    scene = cv2.GaussianBlur(scene, (0, 0), rng.uniform(0.2, 0.7 if is_rough else 1.2))
    scene += grain * (is_rough or rng.random() > (0.5 if is_plain else 0.08))
    if rng.random() < 0.04:  # dead and hot pixels
        scene += 2 * contrast * rng.choice([-1, 1], scene.shape) * (rng.random(scene.shape) < _between(rng, 0.002, 0.1))
    crop = np.s_[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
    scene, lines = _photographed(rng, scene, lines, contrast)
    return scene[crop].copy(), lines[crop] != 0


def splits(count: int, seed: int = 0, size: int = 96) -> Splits:
    """Pairs that are drawn anew in each epoch, and a sixteenth as many fixed, larger ones to validate on.

    Parameters
    ----------
    count, seed, size : int

    Returns
    -------
    Splits

    Examples
    --------
    >>> len(splits(32).val)
    2
    """

    def pair(index: int, side: int) -> Pair:
        name = f"lines-{side}-{seed}-{index}"
        return Pair(name, partial(image, (seed, index), side), partial(image, size=side), digest=name)

    extra = range(count, count + min(max(1, count // 16), 100))
    return Splits([pair(index, size) for index in range(count)], [pair(index, 2 * size - 12) for index in extra])


def _tree(
    rng: np.random.Generator,
    darkness: np.ndarray,
    lines: np.ndarray,
    start: np.ndarray,
    heading: float,
    length: float,
    width: float,
    strength: float,
    jagged: bool,
    depth: int = 0,
) -> None:
    """Add a line and its side branches to `darkness`, and their centres to `lines`."""
    steps = max(4, int(length / 2))
    bend = _wave(rng, steps, rng.uniform(4, 14) + 1.5 * width) * rng.uniform(0.1, 0.75) * (rng.random() < 0.85)
    headings = (
        heading + bend + (_wave(rng, steps, rng.uniform(1, 2.5) + width / 4) * rng.uniform(0.2, 0.7) if jagged else 0)
    )
    path = start + 2 * np.cumsum(np.column_stack([np.cos(headings), np.sin(headings)]), axis=0)
    is_even = not jagged and rng.random() < 0.25  # as a fibre or a drawn stroke is
    fade = np.linspace(1, 1 if is_even else rng.uniform(0.65, 1), steps)
    widths = width * fade * np.exp(_wave(rng, steps, 3 + width / 2) * (0.25 if jagged else 0.07 * (not is_even)))
    strengths = (
        strength * fade * np.exp(_wave(rng, steps, rng.uniform(3, 10)) * rng.uniform(0.05, 0.35) * (not is_even))
    )
    _stroke(rng, darkness, path, widths, strengths)
    cv2.polylines(lines, [np.rint(path * 2**_FRACTION_BITS).astype(np.int32)], False, (1,), 1, 8, _FRACTION_BITS)
    if depth == 0 and not jagged and width < 10 and rng.random() < 0.15:  # an artery beside its vein
        aside = (2 * width + rng.uniform(2, 8)) * np.array([-np.sin(heading), np.cos(heading)])
        _tree(rng, darkness, lines, start + aside, heading, length, width * rng.uniform(0.5, 1), strength, jagged, 1)
    for at in rng.integers(steps, size=rng.poisson(length / (260 if jagged else 130 + 4 * width)) if depth < 2 else 0):
        thinner = max(1.1, widths[at] * rng.uniform(0.3, 0.85))
        fainter = max(
            strengths[at] * (thinner / widths[at]) ** rng.uniform(0.3, 1.2), _faintest(thinner, 1.5 * strength)
        )
        turn, reach = rng.choice([-1, 1]) * rng.uniform(0.45, 1.5), rng.uniform(20, 110) + 2 * width
        _tree(rng, darkness, lines, path[at], headings[at] + turn, reach, thinner, fainter, jagged, depth + 1)


def _streaks(rng: np.random.Generator, side: int, contrast: float) -> np.ndarray:
    """Fibres and hairlines too faint to follow. They are texture, and get no label."""
    darkness, unused = np.zeros((side, side), np.float32), np.zeros((side, side), np.uint8)
    heading, spread = rng.uniform(0, np.pi), rng.choice([0.2, 3])
    for _ in range(rng.integers(2, 12)):
        width, length = _between(rng, 1.2, 4), _between(rng, 15, 110)
        strength = rng.uniform(0.3, 0.8) * _faintest(width, contrast)
        way = rng.normal(heading, spread)
        start = rng.uniform(0, side, 2) - length / 2 * np.array([np.cos(way), np.sin(way)])
        _tree(rng, darkness, unused, start, way, length, width, strength, False, 2)
    return darkness


def _faintest(width: float, contrast: float) -> float:
    """The least darkness at which a line can be seen, in noise and among things of this contrast."""
    return max(_VISIBLE / min(width, 4) ** 0.5, 0.18 * contrast)


def _stroke(
    rng: np.random.Generator, darkness: np.ndarray, path: np.ndarray, widths: np.ndarray, strengths: np.ndarray
) -> None:
    """Darken along a path of (x, y), with a flat, a round or a bell-shaped profile."""
    distance, nearest = _nearest(path, widths, len(darkness))
    near = np.flatnonzero(nearest >= 0)
    away, halves = distance.ravel()[near], widths[nearest.ravel()[near]] / 2
    kind = rng.random()
    if kind < 0.45:
        profile = np.clip(halves + 0.5 - away, 0, 1)
    elif kind < 0.75:
        profile = np.sqrt(np.clip(1 - (away / (1.1 * halves + 0.3)) ** 2, 0, 1))
    else:
        profile = 0.5 ** ((away / (halves + 0.15)) ** 2)
    if widths[0] > 5 and rng.random() < 0.3:  # the light that an artery reflects along its middle
        profile *= 1 - rng.uniform(0.15, 0.6) * np.exp(-((away / (0.3 * halves)) ** 2))
    added, before = strengths[nearest.ravel()[near]] * profile, darkness.ravel()[near]
    darkness.ravel()[near] = np.maximum(before, added) + 0.25 * np.minimum(before, added)


@compiled
def _nearest(path: np.ndarray, widths: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    """For each pixel near a path, its distance to it and the nearest step; -1 for the others."""
    distance, nearest = np.full((side, side), np.inf), np.full((side, side), -1)
    for step in range(len(path) - 1):
        x, y, dx, dy = (
            path[step, 0],
            path[step, 1],
            path[step + 1, 0] - path[step, 0],
            path[step + 1, 1] - path[step, 1],
        )
        reach = 1.2 * widths[step] + 3
        for row in range(max(0, int(y - reach)), min(side, int(y + reach) + 1)):
            for col in range(max(0, int(x - reach)), min(side, int(x + reach) + 1)):
                along = min(max(((col - x) * dx + (row - y) * dy) / (dx * dx + dy * dy), 0.0), 1.0)
                away = np.sqrt((col - x - along * dx) ** 2 + (row - y - along * dy) ** 2)
                if away < distance[row, col]:
                    distance[row, col], nearest[row, col] = away, step
    return distance, nearest


def _texture(rng: np.random.Generator, side: int, is_rough: bool) -> np.ndarray:
    """Noise of several scales, with a deviation of about 1."""
    if rng.random() < 0.12:
        return _noise(rng, side, _between(rng, 0.1, 2 if is_rough else 4))
    falloff = rng.uniform(0.3, 1.6) if is_rough else rng.uniform(-0.3, 1.2)
    scales = np.array([0.4, 0.8, 1.6, 3.2])
    shares = scales**-falloff * rng.uniform(0.3, 1, 4)
    grain = sum(
        share * _noise(rng, side, scale) for share, scale in zip(shares / np.linalg.norm(shares), scales, strict=True)
    )
    if is_rough and rng.random() < 0.6:  # grit, light or dark
        grain = (
            grain
            + rng.uniform(-0.2, 0.3)
            * np.maximum(np.sign(rng.random() - 0.3) * _noise(rng, side, rng.uniform(0.6, 1.4)), 0) ** 3
        )
    if is_rough and rng.random() < 0.4:  # stones lit from one side
        stones = _noise(rng, side, rng.uniform(0.7, 1.5))
        grain = 0.7 * grain + 0.8 * (stones - np.roll(stones, rng.integers(-1, 2, 2), (0, 1)))
    return np.asarray(grain, np.float32)


def _clutter(rng: np.random.Generator, side: int, contrast: float, is_rough: bool) -> np.ndarray:
    """Uneven light, spots, patches with sharp edges, and light lines."""
    scene = _between(rng, 0.05, 0.8) * contrast * _noise(rng, side, rng.uniform(12, 40))
    if rng.random() < (0.3 if is_rough else 0.75):  # mottled tissue
        scene += rng.uniform(0.3, 1) * max(1, 0.1 * contrast) * _noise(rng, side, _between(rng, 1.5, 7))
    for _ in range(rng.poisson(1.3)):
        layer, radius = np.zeros((side, side), np.float32), _between(rng, 1, 22)
        for _ in range(1 + rng.poisson(min(8, 14 / radius) * rng.random())):
            axes = np.maximum(radius * rng.uniform(0.6, 1.4, 2), 1).astype(int).tolist()
            cv2.ellipse(
                layer,
                rng.integers(side, size=2).tolist(),
                axes,
                rng.uniform(0, 180),
                0,
                360,
                (rng.uniform(0.5, 1),),
                -1,
            )
        scene += contrast * rng.uniform(-1.2, 1.6) * cv2.GaussianBlur(layer, (0, 0), _between(rng, 0.4, 1 + radius / 3))
    if not is_rough and rng.random() < 0.45:  # crowded blotches, whose gaps are no lines
        blotches = (
            _noise(rng, side, _between(rng, 1.2, 6))
            + rng.uniform(0, 1) * _noise(rng, side, 25)
            - rng.uniform(-0.3, 1.5)
        )
        way = _between(rng, 0.3, 2.5) if rng.random() < 0.8 else -_between(rng, 0.2, 0.8)
        scene += way * contrast * np.clip(blotches * _between(rng, 0.5, 2), 0, 1)
    if rng.random() < 0.3:  # a shadow, a stain or a painted mark
        outline = _noise(rng, side, rng.uniform(24, 60)) + rng.uniform(0, 0.15) * _noise(rng, side, 3) > rng.normal(
            0, 0.6
        )
        scene += (
            contrast * rng.uniform(-2, 2) * cv2.GaussianBlur(outline.astype(np.float32), (0, 0), _between(rng, 0.4, 5))
        )
    if rng.random() < 0.12:
        light, start = np.zeros((side, side), np.float32), rng.uniform(0, side, 2)
        width, unused = _between(rng, 1.5, 12), np.zeros((side, side), np.uint8)
        _tree(
            rng,
            light,
            unused,
            start,
            rng.uniform(0, 2 * np.pi),
            side,
            width,
            contrast * rng.uniform(0.2, 1),
            is_rough,
            1,
        )
        scene += light
    return scene.astype(np.float32)


def _photographed(rng: np.random.Generator, scene: np.ndarray, lines: np.ndarray, contrast: float) -> Sample:
    """With perhaps the black rim of a lens, in 8 bits, and perhaps as a JPEG."""
    side = len(scene)
    if rng.random() < 0.18:
        radius, angle = side * _between(rng, 0.6, 20), rng.uniform(0, 2 * np.pi)
        centre = side / 2 + (radius - side * rng.uniform(-0.2, 0.35)) * np.array([np.cos(angle), np.sin(angle)])
        depth = radius - np.hypot(*(np.indices(scene.shape) - centre[:, None, None]))
        shown = np.clip(depth / _between(rng, 1, 5), 0, 1).astype(np.float32)
        scene = shown * (scene + contrast * _between(rng, 2, 12)) + (1 - shown) * rng.uniform(0, 1) * _noise(
            rng, side, 0.7
        )
        lines = lines * (depth > 2)
    low, span = scene.min(), max(float(np.ptp(scene)), 1e-6)
    gain = min(255 / span, _between(rng, 0.9, 25)) if rng.random() < 0.9 else 255 / span
    greys = np.rint((scene - low) * gain).astype(np.uint8)
    if rng.random() < 0.3 and gain > 1.5:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(65, 96))]
        greys = np.asarray(cv2.imdecode(cv2.imencode(".jpg", greys, quality)[1], cv2.IMREAD_GRAYSCALE))
    return greys / np.float32(255), lines


def _noise(rng: np.random.Generator, side: int, scale: float) -> np.ndarray:
    """Smooth noise with a deviation of about 1. The coarse kinds are drawn small and enlarged."""
    shrink = max(1.0, scale / 1.5)
    small, sigma = rng.standard_normal((int(side / shrink) + 3,) * 2, np.float32), scale / shrink
    blurred = cv2.GaussianBlur(small, (0, 0), sigma) * np.float32(max(1, 2 * np.sqrt(np.pi) * sigma))
    return blurred[:side, :side] if shrink == 1 else cv2.resize(blurred, (side, side), interpolation=cv2.INTER_CUBIC)


def _wave(rng: np.random.Generator, steps: int, period: float) -> np.ndarray:
    """A smooth random sequence with a deviation of about 1."""
    knots = rng.standard_normal((int(steps / period) + 3, 1), np.float32)
    return cv2.resize(knots, (1, int(len(knots) * period) + 1), interpolation=cv2.INTER_CUBIC)[:steps, 0].astype(float)


def _between(rng: np.random.Generator, low: float, high: float) -> float:
    """Evenly on a log scale."""
    return float(low * (high / low) ** rng.random())
