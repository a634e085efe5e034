"""Polygons, beside pygeoops:  python benchmarks/maps.py WATERBODIES.gpkg"""

import sys

import geopandas as gpd
import numpy as np
import pygeoops
import shapely
from timing import apart, header, line, timed

import skeletonnet


def ours(frame):
    lines = skeletonnet.extract(frame).to_geodataframe()
    return lines.geometry.values, lines["label"].values - 1


def theirs(frame):
    return pygeoops.centerline(frame.geometry.values), np.arange(len(frame))


def buffered(count=40):
    """Meanders of 20 to 400 widths, with their lines and widths."""
    rng = np.random.default_rng(0)
    for _ in range(count):
        width, x = 10 ** rng.uniform(0, 2), np.linspace(0, rng.uniform(20, 400), 600)
        wave = rng.uniform(15, 60)
        axis = shapely.LineString(width * np.column_stack([x, rng.uniform(0, wave / 5) * np.sin(2 * np.pi * x / wave)]))
        yield axis, width


if __name__ == "__main__":
    frame, (axes, widths) = gpd.read_file(sys.argv[1]), zip(*buffered(), strict=True)
    drawn, projected = gpd.GeoSeries(shapely.buffer(axes, np.divide(widths, 2))), frame.to_crs(frame.estimate_utm_crs())
    header("Method", "Time for a polygon", "Polygons with a line that leaves them", "Worst error of length", "Of width")
    for name, method, given in (
        ("Default call, in degrees", ours, frame),
        ("pygeoops, projected first", theirs, projected),
    ):
        (lines, rows), (known, of) = method(given), method(drawn)
        leaving = len(set(rows[~shapely.covers(given.geometry.values[rows], lines)]))
        length = abs(np.bincount(of, shapely.length(known)) / shapely.length(axes) - 1).max()
        width = (
            f"{abs(skeletonnet.extract(drawn).objects()['mean_width'] / widths - 1).max():.2%}"
            if method is ours
            else ""
        )
        line(
            name,
            f"{1000 * apart(timed, method, [given])[0] / len(frame):.2f} ms",
            f"{leaving} of {len(frame)}",
            f"{length:.2%}",
            width,
        )
