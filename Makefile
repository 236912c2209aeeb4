PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test

run: .venv/runs
	$(BIN)/limner serve --open

test: .venv/tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	if command -v npm; then cd apps/web && npm install --silent --no-package-lock && npm run --silent lint; fi
	OMP_WAIT_POLICY=PASSIVE $(BIN)/pytest -n 2 --dist loadfile

# Compiling the kernels here keeps the wait out of the first picture.
.venv/runs: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	$(BIN)/python -m compileall -q apps core limner
	$(BIN)/python -m core.warm_up
	touch $@

# Debian's Chromium where we may install it, and Playwright's own otherwise.
.venv/tests: .venv/runs
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	command -v chromium || command -v chromium-browser \
		|| (apt-get update -qq && apt-get install -y -qq chromium $$(cat packages.txt)) \
		|| $(BIN)/playwright install chromium
	touch $@
