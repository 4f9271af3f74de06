TOOLS := .tools/python/bin
PYTEST := $(TOOLS)/pytest -q -n 2
CORE_TESTS := cargo test --release --locked -p onrecord-core --features schema

.PHONY: build demo test test-core test-hosts test-cli test-agents test-runtimes lint format generate bench

build:
	cargo build --release --locked -p onrecord-cli

demo: build
	target/release/onrecord demo

test: test-core test-cli test-agents test-hosts lint

test-core:
	$(CORE_TESTS)

test-hosts:
	cargo test --release --locked -p onrecord

test-cli: build $(TOOLS)/.installed
	$(PYTEST)

# The real agent CLIs run only inside scripts/isolated.
test-agents: build $(TOOLS)/.installed
	scripts/install-agent-clis
	scripts/isolated $(PYTEST) tests/real/test_reviews.py

# Add RECAPTURE=1 to rewrite tests/captured.
test-runtimes: build $(TOOLS)/.installed
	scripts/install-agent-clis
	scripts/isolated $(PYTEST) tests/real/test_failures.py $(if $(RECAPTURE),--recapture)

lint: $(TOOLS)/.installed
	cargo fmt --check
	cargo clippy --release --locked --workspace --all-targets --all-features -- -D warnings
	scripts/lint-wasm
	$(TOOLS)/ruff format --check
	$(TOOLS)/ruff check
	$(TOOLS)/mypy

format: $(TOOLS)/.installed
	cargo fmt
	$(TOOLS)/ruff format

generate:
	GENERATE=1 $(CORE_TESTS) generated

# Add MADP=/path/to/madp to measure MADP in the same run.
bench: build
	python3 bench/dialogues.py target/release $(if $(MADP),--madp $(MADP))

$(TOOLS)/.installed: tests/requirements.txt
	python3 -m venv .tools/python
	$(TOOLS)/pip install --quiet --disable-pip-version-check -r $<
	touch $@
