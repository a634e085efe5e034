# From the repository's root: conda env create -f environment.yml
name: skeletonnet
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - .[dev,open3d]
      - jupyterlab
