PYTHON ?= python3
BIN := .venv/bin
# The tests have an environment of their own, whose build keeps its assertions and is quick to make.
TESTED := target/tested

.PHONY: compare test test-rust test-python tested count lint build docs site check-site golden lock wheel sdist check-wheel check-installs

compare: build
	$(BIN)/cipherline compare kv --schemes xts-mac,counter-light,sc64,morphable,rmcc --out out

test: tested
	MAKEFLAGS= $(MAKE) --jobs 2 --keep-going --old-file tested test-rust test-python

test-rust:
	MAKEFLAGS= cargo test --workspace --locked --quiet --no-fail-fast

test-python: tested
	$(TESTED)/bin/python -m pytest --numprocesses 2 --dist loadfile

# One crate, as in test-dram, or the Python tests whose files begin so, as in test-report.
test-%:
	$(if $(wildcard crates/$*),cargo test --locked --quiet --manifest-path crates/$*/Cargo.toml,\
	$(MAKE) tested && $(TESTED)/bin/python -m pytest tests/test_$**.py)

tested: .venv/ready
	rm -rf $(TESTED)
	$(BIN)/maturin build --profile dev --locked --quiet --compression-level 1 \
		--interpreter $(BIN)/python --out $(TESTED)
	$(BIN)/python -m venv --without-pip $(TESTED)
	$(BIN)/pip --python $(TESTED)/bin/python install --quiet --no-deps $(TESTED)/*.whl
	for ours in $(TESTED)/lib/*/site-packages; do \
		echo "$(CURDIR)"/.venv/lib/*/site-packages > $$ours/libraries.pth; done

count: tested
	$(TESTED)/bin/python -m benchmarks.instructions $(COUNT_OPTIONS)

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

check-site: .venv/ready
	$(BIN)/mkdocs build --strict

site: check-site
	RUSTDOCFLAGS="-D warnings" cargo doc --locked --quiet --no-deps --package cipherline
	cp -r target/doc target/site/rust
	@echo "to read it: $(BIN)/python -m http.server --bind localhost --directory target/site"

golden: tested
	$(TESTED)/bin/python tests/golden/renew.py

# It is built twice, the second time with what a training run has shown.
wheel: .venv/ready
	rm -f dist/*.whl
	rustup component add llvm-tools
	$(BIN)/maturin build --pgo --release --locked --interpreter $(BIN)/python --out dist

sdist: .venv/ready
	rm -f dist/*.tar.gz
	$(BIN)/maturin sdist --out dist

check-wheel: tested
	.ci/check-install $(TESTED)/*.whl

check-installs: wheel sdist
	.ci/check-install dist/*.whl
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
