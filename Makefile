PYTHON ?= python3
BIN := .venv/bin

.PHONY: compare test test-rust test-python lint build docs golden lock wheel sdist check-wheel check-installs

compare: build
	$(BIN)/cipherline compare bfs --schemes xts-mac,counter-light,sc64,morphable,rmcc --out out

# Side by side, since the release build's last step uses one core.
test: .venv/ready
	$(MAKE) --jobs 2 test-rust test-python

test-rust:
	cargo test --workspace --locked --quiet --no-fail-fast

# More workers than cores, since tests of clusters mostly wait.
test-python: build
	$(BIN)/pytest --numprocesses 3 --dist loadfile

lint: .venv/ready
	cargo fmt --all --check
	rustfmt --check --edition 2024 crates/engine/src/papers/*/mod.rs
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
	$(BIN)/python docs/schemas.py
	CIPHERLINE_WRITE_HEADER=1 cargo test --workspace --locked --test library header

golden: build
	$(BIN)/python tests/golden/renew.py

wheel: .venv/ready
	rm -f dist/*.whl
	$(BIN)/maturin build --release --locked --interpreter $(BIN)/python --out dist

sdist: .venv/ready
	rm -f dist/*.tar.gz
	$(BIN)/maturin sdist --out dist

check-wheel: wheel
	.ci/check-install dist/*.whl

check-installs: check-wheel sdist
	.ci/check-install dist/*.tar.gz
	.ci/check-install "git+file://$(CURDIR)"

.venv/ready: requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --upgrade "pip>=25.1" --requirement requirements.lock
	touch $@

# Needs uv. Run it after changing the dependencies in pyproject.toml.
lock:
	uv pip compile pyproject.toml --group dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock
