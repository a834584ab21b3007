PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo test lint constraints

demo: $(INSTALLED)
	$(BIN)/tiecast demo $(ARGS)

test: $(INSTALLED)
	$(BIN)/python -m pytest -n 2 $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) .ci/make_venv.py .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[test,lint]'
	touch $@

# Needs uv. Keeps the versions that are pinned, where pyproject.toml still allows them.
constraints:
	uv pip compile pyproject.toml --extra test --extra lint --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt
