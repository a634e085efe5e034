"""The skeleton on a map: a GeoDataFrame, GeoPackage, GeoJSON and GeoTIFF."""

import json
import warnings
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ..measures import true_sizes
from ..parts import Parts, split
from ..polygons import as_lines
from ..transform import Transform
from .tables import numbered, rows_of


def as_geodataframe(skeleton: Parts) -> Any:
    """The branch table with its lines."""
    import geopandas

    lines = as_lines(skeleton.transform.to_world(skeleton.paths.points), skeleton.paths.offsets)
    return geopandas.GeoDataFrame(skeleton.table(), geometry=lines, crs=skeleton.transform.crs)


def write_geopackage(skeleton: Parts, path: Path) -> None:
    """One layer, in the skeleton's own CRS."""
    frame = as_geodataframe(skeleton)
    frame.insert(0, "branch", np.arange(len(frame)))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")
        frame.to_file(path, layer="skeleton", driver="GPKG", engine="pyogrio")


def write_geojson(skeleton: Parts, path: Path) -> None:
    """A feature for each branch, with its row of the table and its radii. With a CRS, in WGS 84, as RFC 7946 says."""
    paths, transform, features = skeleton.paths, skeleton.transform, []
    places = transform.to_world(paths.points)
    if transform.crs is not None:
        places[:, :2] = _in_wgs84(transform.crs, places)
    lines, widths = split(paths, places), split(paths, true_sizes(paths, transform)[1])
    for points, radii, row in zip(lines, widths, rows_of(numbered(skeleton.table()), escape=False), strict=True):
        properties = row | {"radii": radii.tolist() if paths.has_radii else None}
        features.append(
            {"type": "Feature", "geometry": _geometry(points, transform.crs is not None), "properties": properties}
        )
    text = json.dumps({"type": "FeatureCollection", "features": features}, allow_nan=False, default=str)
    path.write_text(text, encoding="utf-8")


def write_geotiff(pixels: np.ndarray, transform: Transform, path: Path) -> None:
    """A raster that lies exactly over the one that it came from."""
    import rasterio

    crs, corners = transform.crs, np.array([[-0.5, -0.5], [-0.5, 0.5], [0.5, -0.5]])
    if transform.ground and not transform.ground.is_grid:
        crs, (origin, right, below) = transform.ground.projection.crs, transform.origin + corners @ transform.basis
    else:
        origin, right, below = transform.to_world(
            corners + np.array([[0, 0], [0, pixels.shape[1] - 1], [len(pixels) - 1, 0]])
        )
        right, below = origin + (right - origin) / pixels.shape[1], origin + (below - origin) / len(pixels)
    affine = rasterio.Affine(*np.column_stack([right - origin, below - origin, origin])[:2].ravel())
    layout = {"height": len(pixels), "width": pixels.shape[1], "count": 1, "dtype": pixels.dtype, "compress": "deflate"}
    with (
        rasterio.Env(GDAL_PAM_ENABLED=False),
        rasterio.open(path, "w", "GTiff", crs=crs and crs.to_wkt(), transform=affine, **layout) as file,
    ):
        file.write(pixels, 1)


def _in_wgs84(crs: Any, places: np.ndarray) -> np.ndarray:
    import pyproj

    try:
        east, north = pyproj.Transformer.from_crs(crs, "OGC:CRS84", always_xy=True).transform(
            places[:, 0], places[:, 1], errcheck=True
        )
    except pyproj.exceptions.ProjError as error:
        raise ValueError(
            f"GeoJSON is in WGS 84, and these coordinates cannot be ({error}). Save as GeoPackage."
        ) from None
    return np.column_stack([np.where(np.abs(east) > 180, (np.asarray(east) + 180) % 360 - 180, east), north])


def _geometry(points: np.ndarray, in_degrees: bool) -> dict[str, Any]:
    """A line that crosses the antimeridian is cut there."""
    if len(points) == 1:
        return {"type": "Point", "coordinates": points[0].tolist()}
    jumps = np.flatnonzero((abs(np.diff(points[:, 0])) > 180) & in_degrees) + 1
    parts = [part.tolist() for part in np.split(points, jumps)]
    for before, after in pairwise(parts):
        edge = np.copysign(180, before[-1][0])
        share = (180 - abs(before[-1][0])) / max(360 - abs(before[-1][0]) - abs(after[0][0]), 1e-300)
        rest = (before[-1] + share * np.subtract(after[0], before[-1]))[1:].tolist()
        before.append([edge, *rest])
        after.insert(0, [-edge, *rest])
    return (
        {"type": "MultiLineString", "coordinates": parts}
        if len(jumps)
        else {"type": "LineString", "coordinates": parts[0]}
    )
