# Every target sets up what it needs, in .venv.
PYTHON ?= python3
BIN := .venv/bin
DEMO := runs/demo-$(shell date +%Y%m%d-%H%M%S)

.PHONY: demo live test lint test-slow faults accept bench system-packages

demo: .venv/installed
	$(BIN)/rfduel run hopping --out $(DEMO)/hopping
	$(BIN)/rfduel run secrecy --out $(DEMO)/secrecy
	@echo "The reports, to open in a browser:"
	@$(BIN)/rfduel report $(DEMO)/hopping
	@$(BIN)/rfduel report $(DEMO)/secrecy

live: .venv/installed-live
	$(BIN)/rfduel run hopping --backend iq --live

test:
	@$(MAKE) --no-print-directory -j2 lint system-packages
	$(BIN)/pytest -n auto -rs

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-slow: .venv/installed-dev system-packages
	$(BIN)/pytest -m slow --timeout 3600 -rs

faults: .venv/installed-dev system-packages
	$(BIN)/pytest -m slow -n 4 tests/faults/test_faults.py

# The acceptance suite on your own radios, which it makes transmit: make accept BENCH=lab.toml ARM=yes
accept: .venv/installed-dev
	$(BIN)/pytest tests/acceptance --bench '$(BENCH)' $(if $(filter yes,$(ARM)),--arm)

bench: .venv/installed-dev system-packages
	$(BIN)/python -m benchmarks

system-packages:
	@sh .ci/system-packages

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/installed-live: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[live]'
	@touch $@ .venv/installed

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@# The tests compare our baselines with its policies, which need none of its many dependencies.
	$(BIN)/pip install --quiet --constraint constraints.txt --no-deps SMPyBandits
	@touch $@ .venv/installed .venv/installed-live
