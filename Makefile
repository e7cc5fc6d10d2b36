# Every target installs what it needs into .venv, at the versions in constraints.txt.
# ARGS is passed on, as in: make test ARGS="tests/store -k postgresql"

PYTHON ?= python3
# Tests mostly wait for other processes, so there are more workers than a small machine has cores.
WORKERS ?= 5

VENV := .venv
BIN := $(VENV)/bin
PIP := -m pip --disable-pip-version-check
INSTALL := $(BIN)/python $(PIP) install --quiet --constraint constraints.txt --no-build-isolation
BUILD_TOOLS := hatchling editables
GENERATOR := $(VENV)/stub-generator
STUBS := $(GENERATOR)/bin/python scripts/stubs.py --plugins $(BIN)
PYTEST = $(BIN)/pytest --numprocesses $(WORKERS) --dist loadgroup --no-loadscope-reorder
CONDA := micromamba create --yes --quiet --channel conda-forge --prefix
VALIDATORS := $(VENV)/validators
# The API as it was last released, which clients may still be using.
RELEASED := proto/released.binpb
BREAKING := $(BIN)/buf breaking proto --against $(RELEASED)
SOURCE := $(wildcard executor scheduler admin examples bench scripts)

# Tests start hundreds of processes, and each would compile the whole project again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help run cluster test test-slow lint format stubs released wheels
.PHONY: interop bench chaos servers mysql pins

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-12s %s\n", $$1, $$2 }' Makefile

run: $(VENV)/has-tickwell ## Start a node and a demo executor, on SQLite
	$(BIN)/tickwell dev $(ARGS)

cluster: $(VENV)/has-dev servers ## Start three nodes, etcd and PostgreSQL, to try failover on
	@$(BIN)/python -m tests.local_cluster

test: $(VENV)/has-dev servers ## Run the tests
	$(PYTEST) -m "not slow" $(ARGS)

test-slow: WORKERS = 3
test-slow: $(VENV)/has-dev servers $(VALIDATORS)/ready ## Run the rest: MySQL, the packages, deploy/ and more
	$(BIN)/python -m tests.servers.install --slow
	$(PYTEST) -m slow $(ARGS)

interop: $(VENV)/has-dev servers ## Test with XXL-JOB's executors, Quartz, Go and Java; needs go and mvn
	$(BIN)/pytest --numprocesses 2 --dist loadgroup tests/interop $(ARGS)

lint: $(VENV)/has-dev $(VENV)/has-bench $(GENERATOR)/ready ## Check style, types, imports and proto
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy $(SOURCE)
	$(BIN)/lint-imports --cache-dir $(VENV)/import-linter
	$(BIN)/buf lint proto
	$(BREAKING)
	$(STUBS) --check

format: $(VENV)/has-dev ## Format the code and sort its imports
	$(BIN)/ruff check --select I --fix $(or $(ARGS),.)
	$(BIN)/ruff format $(or $(ARGS),.)

stubs: $(VENV)/has-dev $(GENERATOR)/ready ## Regenerate the gRPC stubs from proto/
	$(STUBS)

released: $(VENV)/has-dev ## At a release, record the API that `make lint` then keeps from breaking
	$(BREAKING)
	$(BIN)/buf build proto --exclude-source-info --output $(RELEASED)

wheels: $(VENV)/has-tickwell ## Build tickwell and tickwell-sdk into dist/
	$(BIN)/python $(PIP) wheel --quiet --no-deps --no-build-isolation --wheel-dir dist . ./executor

bench: $(VENV)/has-dev $(VENV)/has-bench servers ## Measure throughput, lateness and failover
	$(BIN)/python -m tests.servers.install --bench
	$(BIN)/python -m bench $(ARGS)

chaos: $(VENV)/has-dev servers ## Check the promises under random faults
	$(BIN)/python -m tests.chaos $(ARGS)

servers: $(VENV)/has-dev ## As root on Debian, install the servers that the tests lack
	$(BIN)/python -m tests.servers.install

mysql: $(VENV)/mysql/bin/mysqld ## Install MySQL for the tests, with micromamba (Debian has none)

pins: ## Pin newly added dependencies; ARGS=--upgrade moves every pin to the newest version
	$(PYTHON) scripts/pins.py $(ARGS) $(BUILD_TOOLS) '.[dev,bench]'

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 15) or \
		sys.exit("Tickwell needs Python 3.15 or newer. Name one, as in: make PYTHON=python3.15")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-tickwell: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Tickwell into $(VENV)"
	@$(INSTALL) $(BUILD_TOOLS)
	@$(INSTALL) --editable .
	@touch $@

$(VENV)/has-dev $(VENV)/has-bench: $(VENV)/has-%: $(VENV)/has-tickwell
	@echo "Installing the $* tools into $(VENV)"
	@$(INSTALL) --editable '.[$*]'
	@touch $@

# The generator has no build for a later Python.
$(GENERATOR)/ready: scripts/stub-generator.txt | $(BIN)/pip
	@echo "Installing the stub generator into $(GENERATOR)"
	@$(CONDA) $(abspath $(GENERATOR)) python=3.13 pip
	@$(GENERATOR)/bin/python $(PIP) install --quiet --requirement $<
	@touch $@

$(VENV)/mysql/bin/mysqld: | $(BIN)/pip
	$(CONDA) $(abspath $(VENV))/mysql mysql-server=8.4.2

$(VALIDATORS)/ready: scripts/validators.txt | $(BIN)/pip
	$(CONDA) $(abspath $(VALIDATORS)) docker-compose=5.5.1 kustomize=5.8.1
	$(BIN)/python -m venv $(VALIDATORS)
	$(VALIDATORS)/bin/python $(PIP) install --quiet --requirement $<
	@touch $@
