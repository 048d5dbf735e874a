PYTHON ?= python3
BIN := .venv/bin
ENV := .venv/.synced
export OMP_NUM_THREADS ?= 1

.PHONY: report test lab refresh bench

report: $(ENV)  ## run every chapter; write report.html and figures/
	$(BIN)/pdmlib report

test: $(ENV)  ## lint, check types and layers, run the tests, and compare the chapters' outputs
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile --nbval tests notebooks

lab: $(ENV)  ## open the chapters in JupyterLab
	$(BIN)/pdmlib lab notebooks

refresh: $(ENV)  ## as `report`, and store the new outputs in the notebooks
	$(BIN)/pdmlib report --refresh

bench: $(ENV)  ## time and score everything beside its peers; update docs/benchmarks.md
	$(BIN)/python -m benchmarks.run --write

$(ENV): uv.lock pyproject.toml | $(BIN)/uv
	$(BIN)/uv sync --frozen --quiet
	@touch $@

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; v = sys.version_info[:2]; sys.exit(None if (3, 11) <= v <= (3, 14) \
	else "Python %d.%d is too %s: pdmlib and its locked Numba need 3.11 to 3.14. Choose one with, \
	say, make PYTHON=python3.13" % (v + ("old" if v < (3, 11) else "new",)))'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
