PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
DEMO_WORK ?= recipes/smoke/work

.PHONY: install demo test test-package lint format

install: $(INSTALLED)

$(INSTALLED): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11, 4) and \
		"kasr needs Python 3.11.4 or later. Name one: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --editable '.[dev]'
	touch $@

demo: $(INSTALLED)
	PATH="$(CURDIR)/$(BIN):$$PATH" bash recipes/smoke/run.sh --work "$(DEMO_WORK)"

test: $(INSTALLED)
	$(BIN)/pytest

# Installs a wheel outside the checkout, and runs the whole demo from it.
test-package: $(INSTALLED)
	$(BIN)/pytest -m package

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/shellcheck --external-sources .ci/run local/*.sh recipes/*/run.sh
	$(BIN)/lint-imports

format: $(INSTALLED)
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
