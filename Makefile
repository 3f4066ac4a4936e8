PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
PYTHON_K2 ?= python3.9
DEMO_WORK ?= recipes/smoke/work

.PHONY: install install-runtime demo test test-fast test-package test-k2 lint format

install: $(INSTALLED)

$(INSTALLED): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11, 4) and \
		"kasr needs Python 3.11.4 or later. Name one: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --editable '.[dev]'
	touch $@

# Only what runs an export: no torch, no lhotse. Python compiles the few modules that it uses.
install-runtime:
	@test -n "$(VENV)" || { echo 'Name its folder: make install-runtime VENV=DIR' >&2; exit 1; }
	test -x "$(VENV)/bin/pip" || { $(PYTHON) -m venv "$(VENV)" && \
		"$(VENV)/bin/pip" uninstall --quiet --yes setuptools; }
	"$(VENV)/bin/pip" install --no-compile ./local/runtime

demo: $(INSTALLED)
	PATH="$(CURDIR)/$(BIN):$$PATH" bash recipes/smoke/run.sh --work "$(DEMO_WORK)"

test: $(INSTALLED)
	$(BIN)/pytest

# For the edit loop: without the tests that train models or start recipes.
test-fast: $(INSTALLED)
	$(BIN)/pytest -m 'not package and not slow'

# Installs a wheel outside the checkout, and runs the whole demo from it.
test-package: $(INSTALLED)
	$(BIN)/pytest -m package

# The one k2 on PyPI needs Python 3.9 and torch 1.13. PYENV_VERSION is for pyenv's shim, if any.
.venv-k2/.installed:
	PYENV_VERSION=3.9 $(PYTHON_K2) -m venv --clear .venv-k2 || { \
		echo 'k2 needs Python 3.9. Name one: make test-k2 PYTHON_K2=/path/to/python3.9' >&2; exit 1; }
	.venv-k2/bin/pip install k2==1.23.4 'numpy<2' pytest
	touch $@

test-k2: .venv-k2/.installed $(INSTALLED)
	.venv-k2/bin/pytest --confcutdir=tests/k2 --override-ini=addopts=--import-mode=importlib tests/k2

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/shellcheck --external-sources .ci/run local/*.sh recipes/*/run.sh
	$(BIN)/lint-imports

format: $(INSTALLED)
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
