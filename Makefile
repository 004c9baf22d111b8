PYTHON ?= python3
BIN := .venv/bin

.PHONY: compare test lint build docs lock

compare: build
	$(BIN)/cipherline compare bfs --schemes xts,xts-mac,sgx1,synergy,sc64 \
		--warmup 10M --instructions 10M --out out

test: build
	cargo test --workspace --locked
	$(BIN)/pytest

lint: .venv/ready
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

build: .venv/ready
	VIRTUAL_ENV="$(CURDIR)/.venv" $(BIN)/maturin develop --release --locked
	$(BIN)/python -m compileall -q python

docs: build
	$(BIN)/python docs/settings_page.py > docs/settings.md.partial
	mv docs/settings.md.partial docs/settings.md
	CIPHERLINE_WRITE_HEADER=1 cargo test --workspace --locked --test library header

.venv/ready: requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --upgrade "pip>=25.1" --requirement requirements.lock
	touch $@

# Needs uv. Run it after changing the dependencies in pyproject.toml.
lock:
	uv pip compile pyproject.toml --group dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock
