PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup browser demo lint test test-all wheel-test bench

# Compiled here because PYTHONDONTWRITEBYTECODE, common in containers, would make every start slow.
setup: .venv/.ready
	@$(BIN)/python -m compileall -q core adapters normalizers scorers exporters groundspan

.venv/.ready: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	test -x $(BIN)/uv || $(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --constraint constraints.txt --compile-bytecode \
		--editable ".[all,cjk]" --group dev
	touch $@

demo: setup
	$(BIN)/groundspan demo

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

browser: setup
	$(BIN)/python tests/support/browser.py

test: lint browser
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile -m "not soak and not model"

test-all: test
	$(BIN)/pytest -q -m "soak or model"

wheel-test: setup
	rm -rf build
	$(BIN)/uv build --quiet --wheel --out-dir build
	$(BIN)/uv venv --quiet --python $(BIN)/python build/venv
	$(BIN)/uv pip install --quiet --python build/venv/bin/python --constraint constraints.txt --compile-bytecode \
		build/*.whl
	build/venv/bin/python tests/wheel_smoke.py

bench: setup
	$(BIN)/python benchmarks/speed.py $(BENCH)
