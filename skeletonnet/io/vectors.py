"""Features of maps: from GeoJSON, GeoPackage and Shapefiles, through pyogrio, or from Shapely and GeoPandas."""

import os
import warnings
from typing import Any, NamedTuple

import numpy as np

from .errors import decoding, reading

VECTOR_SUFFIXES = (".geojson", ".json", ".gpkg", ".shp")

# GDAL goes by a file's contents, and some of its formats name other files or servers to read.
_STARTS = (b"SQLite format 3", b"\0\0\x27\x0a", b"{")


class Features(NamedTuple):
    """Shapely geometries with their attributes, and what the user should know of them."""

    shapes: np.ndarray
    attributes: dict[str, np.ndarray]
    crs: Any = None
    notes: tuple[str, ...] = ()


def is_vector(data: object) -> bool:
    """Whether this is a Shapely geometry, a list or an array of them, a GeoSeries or a GeoDataFrame."""
    is_many = isinstance(data, list | tuple) or (
        isinstance(data, np.ndarray) and data.dtype == object and data.ndim == 1
    )
    kinds = type(next((one for one in data if one is not None), None) if is_many else data).__mro__  # type: ignore[attr-defined]
    return isinstance(data, Features) or any(kind.__module__.startswith(("shapely.", "geopandas.")) for kind in kinds)


def as_features(data: Any) -> Features:
    """What `is_vector` holds of, as features. Each is named in a column ``feature``, by its index."""
    if isinstance(data, Features):
        return data
    if not hasattr(data, "crs"):
        shapes = np.empty(len(many := [data] if hasattr(data, "geom_type") else list(data)), object)
        shapes[:] = many
        return Features(shapes, {"feature": np.arange(len(shapes))})
    index, columns = getattr(data, "index", np.arange(len(data))), data.items() if hasattr(data, "columns") else ()
    attributes = {"feature": np.asarray(index)}
    for name, column in columns:
        if column.dtype.name != "geometry":
            is_plain = isinstance(column.dtype, np.dtype) and column.dtype != object
            values = column.to_numpy() if is_plain else column.astype(object).where(column.notna(), None).to_numpy()
            attributes[f"{name}_" if str(name) in attributes else str(name)] = values
    return Features(np.asarray(getattr(data, "geometry", data)), attributes, data.crs)


def read_features(path: str | os.PathLike[str], layer: str | None = None) -> Features:
    """The features of a file's first layer of polygons, or of the named one."""
    import pyogrio

    with reading(path) as file, warnings.catch_warnings(action="ignore"):
        with file.open("rb") as stream:
            if not stream.read(4096).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(_STARTS):
                raise ValueError("This is no GeoJSON, GeoPackage or Shapefile, or it is damaged.")
        with decoding("vector"):
            source = (
                f"GeoJSON:{file.absolute()}" if (is_json := file.suffix.lower().endswith("json")) else file.absolute()
            )
            layers = {str(name): kind for name, kind in pyogrio.list_layers(source)}
        fitting = [
            name
            for name, kind in layers.items()
            if kind and any(word in kind for word in ("Polygon", "Unknown", "Collection", "Surface"))
        ]
        if (layer or next(iter(fitting), None)) not in layers:
            raise ValueError(
                f"It has no layer {f'named {layer!r}' if layer else 'of polygons'}; its layers are {layers}."
            )
        with decoding("vector"):
            features = as_features(pyogrio.read_dataframe(source, layer=layer or fitting[0], on_invalid="fix"))
    notes = []
    if not layer and len(fitting) > 1:
        notes.append(f"took the layer {fitting[0]!r}, and not {', '.join(map(repr, fitting[1:]))} (--layer picks one)")
    if is_json and features.crs and features.crs.is_geographic and _is_past_degrees(features.shapes):
        features = features._replace(crs=None)
        notes.append("its coordinates are no degrees and it names no CRS, so they are measured as they are")
    return features._replace(notes=tuple(notes))


def _is_past_degrees(shapes: np.ndarray) -> bool:
    import shapely

    return bool((abs(shapely.get_coordinates(shapes)) > [360, 90]).any())
