# conda env create -f environment.yml && conda activate pdmlib && pdmlib report
# The libraries and their versions come from pyproject.toml, so there is one list to keep.
name: pdmlib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pip
  - pip:
      - --editable .
