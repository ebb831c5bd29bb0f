# The draws and vcf extras, which the tests need, have no build for Python 3.15 yet.
PYTHON ?= $(shell for p in python3.14 python3; do $$p -c '' 2>/dev/null && echo $$p && break; done)
BIN = .venv/bin
INSTALL = $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test test-installation lint benchmark

demo: .venv/.installed
	scripts/system-packages.sh pango
	$(BIN)/priorlens report specs/worked-examples.yaml

test: lint
	scripts/system-packages.sh pango pdftotext pandoc chromium
	$(BIN)/pytest --quiet --numprocesses auto

test-installation: .venv/.installed
	scripts/system-packages.sh pango git
	scripts/check-installation.sh

lint: .venv/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/.installed-dev
	scripts/system-packages.sh pango pdftotext pandoc
	$(BIN)/python benchmarks/run.py $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 14) or sys.exit("priorlens needs Python 3.14 or later: make PYTHON=/path/to/python")'
	$(PYTHON) -m venv --without-pip .venv
	@$(BIN)/python -m ensurepip --default-pip >/dev/null 2>&1 || { rm -rf .venv; scripts/system-packages.sh python3-venv && $(PYTHON) -m venv .venv; }

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[draws,vcf,dev]"
	touch $@ .venv/.installed
