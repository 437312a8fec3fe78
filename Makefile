PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: demo programs test test-lab test-corpus test-long test-model bench-holmesgpt lint schemas lock

## Send the bundled cases through the whole pipeline. Needs no key, no cluster and no root.
demo: .venv/.installed
	@$(BIN)/alertbed run

TEST_PROGRAMS := prometheus-alertmanager:prometheus-alertmanager ps:procps chromium:chromium
LAB_PROGRAMS := ip:iproute2 iptables:iptables
programs:
	@scripts/need $(TEST_PROGRAMS) $(LAB_PROGRAMS)

## Everything but the lab.
test: .venv/.installed-dev
	@scripts/need $(TEST_PROGRAMS)
	$(BIN)/pytest -n 2 --dist worksteal $(ARGS)

## The live way, on a real Kubernetes. Needs Linux and root. It mostly waits, so two labs run at once.
test-lab: .venv/.installed-dev
	@scripts/need $(LAB_PROGRAMS)
	$(BIN)/pytest -m lab -n 2 --dist worksteal $(ARGS)

## Every default case, live against replay, in three labs at once.
test-corpus: .venv/.installed-dev
	@scripts/need $(LAB_PROGRAMS) openssl:openssl
	$(BIN)/pytest -m corpus -n 3 --dist worksteal $(ARGS)

## The full-size soaks, and the real HolmesGPT on a snapshot. Takes about an hour and a half.
## The soaks that fill a cluster's disk need a current nats-server first on PATH.
HOLMES ?= .venv/holmesgpt/bin/holmes
test-long: .venv/.installed-dev $(HOLMES)
	@scripts/need prometheus-alertmanager:prometheus-alertmanager
	HOLMES=$(abspath $(HOLMES)) $(BIN)/pytest -m long -s $(ARGS)

## Real open models, on the CPU. Downloads PyTorch and the models.
test-model: .venv/.installed-dev
	@$(PIP) -c requirements.lock -e '.[local-judge]' 'transformers[serving]'
	$(BIN)/pytest -m model -s $(ARGS)

## HolmesGPT and alertbed side by side, against one scripted model.
bench-holmesgpt: .venv/.installed-dev $(HOLMES)
	@scripts/need prometheus-alertmanager:prometheus-alertmanager
	$(BIN)/python -m benchmarks.against_holmesgpt $(HOLMES)

.venv/holmesgpt/bin/holmes:
	$(PYTHON) -m venv .venv/holmesgpt
	.venv/holmesgpt/bin/pip install --quiet holmesgpt==0.45.0

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

## Write the JSON Schemas again, after a change to a model.
schemas: .venv/.installed
	for name in case settings report task answer; do $(BIN)/alertbed schema $$name >schemas/$$name.json; done

## Pin the dependencies again, after a change to pyproject.toml. Needs uv.
UV ?= uv
LOCK := $(UV) pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate
lock:
	$(LOCK) -o requirements.lock
	$(LOCK) --group dev -c requirements.lock -o requirements-dev.lock

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml requirements.lock | $(BIN)/pip
	@echo "Installing alertbed into .venv"
	@$(PIP) -r requirements.lock -e .
	@touch $@

.venv/.installed-dev: requirements-dev.lock .venv/.installed
	@$(PIP) -r requirements-dev.lock
	@# The tests start hundreds of processes. Where Python may not keep bytecode, each would compile us anew.
	@$(BIN)/python -m compileall -q alertbed cluster core grader investigator receiver
	@touch $@
