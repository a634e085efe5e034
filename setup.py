from pathlib import Path
from runpy import run_path

from setuptools import find_packages, setup

OPEN3D = ["open3d>=0.19"]
DASK = ["dask[distributed]>=2024.1"]
DEV = [
    "ipykernel",
    "jax",
    "morphio",
    "mypy",
    "nbclient",
    "pytest",
    "pytest-xdist",
    "ruff",
    "skan",
    "svgelements",
]

setup(
    name="skeletonnet",
    version=run_path("skeletonnet/version.py")["__version__"],
    description="Clean, measurable centre lines from masks, volumes, point clouds, polygons and images",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    python_requires=">=3.11",
    packages=find_packages(include=["skeletonnet*", "pointcloud*"]),
    package_data={"": ["py.typed", "*.pyi"], "skeletonnet": ["datasets/*.png", "presets/*/*", "training/recipes/*"]},
    install_requires=[
        "fastnumbers",
        "filelock",
        "geopandas>=1",
        "huggingface_hub",
        "imagecodecs",
        "keras>=3.16",
        "laspy[lazrs]",
        "lazy_loader",
        "matplotlib",
        "networkx",
        "nibabel",
        "numba>=0.61",
        "numpy>=2",
        "onnx",
        "onnxruntime",
        "opencv-python-headless>=4.12",
        "pandas",
        "pillow",
        "pydantic>=2",
        "pynrrd",
        "pyogrio>=0.11",
        "rasterio",
        "safetensors",
        "scikit-image>=0.26",
        "scipy",
        "shapely>=2.1",
        "tensorboard",
        "tensorflow>=2.20",
        "tf2onnx>=1.17",
        "tifffile",
        "tqdm",
        "trimesh>=4",
        "typer",
    ],
    extras_require={"open3d": OPEN3D, "dask": DASK, "dev": DEV + DASK},
    entry_points={"console_scripts": ["skeletonnet = skeletonnet.cli:main"]},
)
