PYTHON ?= python3
BIN := .venv/bin
# uv does not read pip's settings.
export UV_FIND_LINKS ?= $(PIP_FIND_LINKS)

.PHONY: install demo test test-browser test-demo test-production test-faults lint pins

install: .venv/installed

.venv/installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet $$(grep '^uv==' requirements.txt)
	$(BIN)/uv pip install --python .venv --compile-bytecode -r requirements.txt --editable .
	touch $@

demo: install
	$(BIN)/foodkb demo

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m "not browser and not demo"

# Needs Chromium, on PATH or named by FOODKB_CHROMIUM.
test-browser: install
	$(BIN)/pytest -m browser

# Runs the demo from a wheel that is installed outside the checkout.
test-demo: install
	folder=$$(mktemp -d) && trap 'rm -rf "$$folder"' EXIT && \
	$(BIN)/uv build --quiet --wheel --out-dir "$$folder" && \
	$(BIN)/uv venv --quiet --python $(BIN)/python "$$folder/venv" && \
	$(BIN)/uv pip install --quiet --python "$$folder/venv" --compile-bytecode \
		--constraints requirements.txt "$$folder"/*.whl && \
	FOODKB_COMMAND="$$folder/venv/bin/foodkb" $(BIN)/pytest -m demo

# PostgreSQL, S3 and a one-node Kubernetes. Needs root, cgroup v1, apt and micromamba.
test-production: install
	tests/production/run.sh $(BIN)/pytest tests/production --ignore tests/production/test_fault_run.py

test-faults: install
	tests/production/run.sh $(BIN)/pytest --capture=no tests/production/test_fault_run.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# After a change to the dependencies. Nothing of one torch build is pinned, so that any will do.
pins:
	$(BIN)/uv pip compile --quiet pyproject.toml --group dev --no-header --no-annotate \
		--output-file requirements.txt
	sed -i -E 's/[+]cpu$$//; /^(nvidia-|cuda-|triton)/d' requirements.txt
