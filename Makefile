PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs bench install-check

demo: .venv/.installed
	$(BIN)/fewcase demo

test: .venv/.installed-dev
	$(BIN)/pytest -q -n auto

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.installed-dev
	$(BIN)/mkdocs build --strict --quiet

bench: .venv/.installed-dev
	$(BIN)/python -m benchmarks.cli.across_the_board

install-check: .venv/.installed-dev
	$(BIN)/python scripts/install_check.py $(PYTHONS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@
