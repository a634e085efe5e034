"""The skeleton as a volume in a scan's own space: NIfTI or NRRD."""

from pathlib import Path
from typing import Any

import numpy as np

from ..parts import Parts
from .raster import pixel_values

NIFTI_UNITS = {"m": "meter", "mm": "mm", "µm": "micron"}
NRRD_SPACES = {"RAS": "right-anterior-superior", "LAS": "left-anterior-superior", "LPS": "left-posterior-superior"}


def write_nifti(skeleton: Parts, path: Path) -> list[str]:
    import nibabel

    transform = skeleton.transform
    (axes, code), (volume, affine) = transform.space or ("RAS", 1), _placed(skeleton, "NIfTI")
    affine[:3] *= [[1 if letter in "RAS" else -1] for letter in axes]
    kind = nibabel.Nifti1Image if max(volume.shape) < 2**15 else nibabel.Nifti2Image
    image = kind(volume, affine)
    image.set_sform(affine, code)
    image.set_qform(affine, code)
    image.header.set_xyzt_units(NIFTI_UNITS.get(transform.unit or ""))
    image.to_filename(path)
    return [f"NIfTI cannot name the unit {transform.unit}."] * (transform.unit not in (None, *NIFTI_UNITS))


def write_nrrd(skeleton: Parts, path: Path) -> None:
    import nrrd

    (volume, affine), transform = _placed(skeleton, "NRRD"), skeleton.transform
    header: dict[str, Any] = {"space": NRRD_SPACES[transform.space[0]]} if transform.space else {"space dimension": 3}
    header |= {"space directions": affine[:3, :3].T, "space origin": affine[:3, 3], "kinds": ["domain"] * 3}
    if transform.unit:
        header["space units"] = [
            "".join(c for c in transform.unit.replace("µ", "u") if c.isascii() and c.isalnum())
        ] * 3
    nrrd.write(str(path), volume, header, compression_level=1)


def _placed(skeleton: Parts, format: str) -> tuple[np.ndarray, np.ndarray]:
    """The voxels as (X, Y, Z), and their 4×4 affine map. A plane is one slice."""
    basis, origin = skeleton.transform.basis, skeleton.transform.origin
    if len(origin) > 3:
        raise ValueError(f"{format} holds three dimensions, and this skeleton has {len(origin)}.")
    affine, volume = np.eye(4), pixel_values(skeleton, 1).T
    affine[: len(origin), : len(basis)], affine[: len(origin), 3] = basis[::-1].T, origin
    if len(basis) == 2:
        normal = np.cross(affine[:3, 0], affine[:3, 1])
        affine[:3, 2] = normal / np.linalg.norm(normal) * skeleton.transform.pixel
    return np.atleast_3d(volume), affine
