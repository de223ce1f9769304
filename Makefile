PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
CATALOGUE := waterquality/locale/tr/LC_MESSAGES/django

.PHONY: run test lint messages constraints

run: .venv/installed
	$(BIN)/waterquality serve --demo $(ARGS)

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/djangofmt --check templates
	$(BIN)/mypy
	$(BIN)/lint-imports

# Collects the marked strings into the Turkish catalogue, and compiles it. Needs gettext.
messages: .venv/installed
	$(BIN)/waterquality makemessages --locale tr --no-location --no-wrap --no-obsolete --ignore tests
	msgfmt --check-format --output-file $(CATALOGUE).mo $(CATALOGUE).po

# Pins the newest releases that pyproject.toml allows, for every platform and Python from 3.15.
constraints: .venv/installed-dev
	$(BIN)/uv pip compile --quiet --universal --python-version 3.15 --upgrade --extra dev \
		--no-header --no-annotate pyproject.toml --output-file constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("Python 3.15 or later is needed: set PYTHON." if sys.version_info < (3, 15) else 0)'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	@touch $@ .venv/installed
