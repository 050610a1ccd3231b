export PATH := $(CURDIR)/.venv/bin:$(PATH)
BIN := .venv/bin

.PHONY: setup demo check lint unit test test-all bench clean

setup: .venv/installed

.venv/installed: pyproject.toml requirements.lock
	sh scripts/setup.sh
	touch $@

demo: setup
	sh scripts/system_packages.sh fleet
	$(BIN)/python scripts/demo.py

check: setup
	$(MAKE) --jobs=2 --output-sync --no-print-directory lint unit

unit: setup
	$(BIN)/pytest -q tests/unit

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	$(BIN)/shellcheck $$(find .ci roles scripts src tests -name '*.sh')
	$(BIN)/ansible-lint --offline

test: setup
	sh scripts/system_packages.sh fleet tests
	$(MAKE) check
	$(BIN)/bootmatrix fleet image
	$(BIN)/pytest -q --durations=10 --numprocesses=2 --dist=loadfile tests/integration
	$(BIN)/molecule test --scenario-name default
	$(BIN)/molecule test --scenario-name recovery
	$(BIN)/molecule test --scenario-name monitoring
	$(BIN)/pytest -q tests/guests/test_installed.py

test-all: test
	sh scripts/system_packages.sh go wine
	$(MAKE) demo
	BOOTMATRIX_FAULTS=slow $(BIN)/molecule test --scenario-name recovery
	$(BIN)/molecule test --scenario-name firmware
	$(BIN)/molecule test --scenario-name workloads
	$(BIN)/molecule test --scenario-name windows
	$(BIN)/pytest -q tests/guests/test_slices.py tests/guests/test_systemd_boot.py tests/guests/test_studies.py tests/guests/test_attribution.py tests/slow
	$(BIN)/pytest -q tests/guests/test_changed_state.py tests/guests/test_leftover_menu.py

bench: setup
	sh scripts/system_packages.sh fleet go
	$(BIN)/python benchmarks/run.py $(ONLY)

clean:
	rm -rf .venv .ansible .hypothesis .mypy_cache .pytest_cache .ruff_cache benchmarks/out dist
