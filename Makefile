# What is built holds no path of this machine. Every target uses these flags, so that they share one build.
REMAP := --remap-path-prefix=$(or $(CARGO_HOME),$(HOME)/.cargo)=cargo --remap-path-prefix=$(CURDIR)=onrecord
export RUSTFLAGS := $(strip $(filter-out $(REMAP),$(RUSTFLAGS)) $(REMAP))

TOOLS := .tools/python/bin
NODE_TOOLS := node_modules/.bin
INSTALLED := $(TOOLS)/.installed node_modules/.installed
PYTEST := $(TOOLS)/pytest -q -n 2
CORE_TESTS := cargo test --locked -p onrecord-core --features schema
HOSTS := -p onrecord -p onrecord-cli -p onrecord-node -p onrecord-python
CLIPPY := cargo clippy --release --locked --all-targets

.PHONY: build demo dist web test test-core test-hosts test-cli test-packages test-agents test-runtimes test-upstream lint format
.PHONY: prepare generate reference bench bench-audit bench-coverage bench-growth bench-guard bench-hosts bench-mail bench-mesh bench-proofs bench-reviews bench-safety bench-scale bench-server

# The script comes first so that a missing WebAssembly target is an error, and not a natively linked core.
build:
	scripts/wasm-sysroot >/dev/null
	cargo build --release --locked -p onrecord-cli

demo: build
	target/release/onrecord demo

dist: build web
	rm -rf target/npm
	$(NODE_TOOLS)/tsc -p hosts/node
	scripts/package

web: $(INSTALLED)
	scripts/cargo-wasm build -p onrecord-web
	$(NODE_TOOLS)/tsc -p bindings/web
	cargo run --locked -p onrecord-web-glue -- \
		target/wasm/wasm32-unknown-unknown/guest/onrecord_web.wasm target/web/check.js target/web/check.html

# The end-to-end tests wait for much of their time, and the compiler gets what they leave.
test: prepare
	nice -n 19 $(MAKE) lint test-core & side=$$!; \
	$(MAKE) test-cli test-agents test-hosts test-packages; tested=$$?; wait $$side && exit $$tested

# Side by side, since each leaves a core idle for much of its time.
prepare:
	scripts/wasm-sysroot >/dev/null
	($(MAKE) web && scripts/install-agent-clis) & side=$$!; $(MAKE) build; built=$$?; wait $$side && exit $$built

test-core:
	$(CORE_TESTS)

test-hosts: build
	cargo test --release --locked -p onrecord -p onrecord-cli

test-cli: build $(INSTALLED)
	scripts/install-postgres
	scripts/install-github-checks
	$(PYTEST)

test-packages: dist
	$(PYTEST) tests/packages

# The real agent CLIs run only inside scripts/isolated.
test-agents: build $(INSTALLED)
	scripts/install-agent-clis
	scripts/install-gitea
	scripts/isolated $(PYTEST) tests/real --ignore=tests/real/test_failures.py

# Other projects' test sets, which are not in this repository. It fails unless they are in ../shared.
test-upstream: dist
	$(CORE_TESTS) --lib -- --ignored
	$(PYTEST) -m upstream tests tests/packages/test_dist.py

# Add RECAPTURE=1 to rewrite tests/captured.
test-runtimes: build $(INSTALLED)
	scripts/install-agent-clis
	scripts/isolated $(PYTEST) tests/real/test_failures.py $(if $(RECAPTURE),--recapture)

lint: $(INSTALLED)
	cargo fmt --check
	rustfmt --check --edition 2024 fuzz/protocol.rs
	cargo clippy --locked --all-targets -p onrecord-core --features schema -- -D warnings
	cargo clippy --locked --all-targets -p onrecord-web-glue -- -D warnings
	$(CLIPPY) $(HOSTS) -- --no-deps -D warnings
	scripts/cargo-wasm clippy -p onrecord-component -p onrecord-web -- -D warnings
	$(TOOLS)/ruff format --check
	$(TOOLS)/ruff check
	$(TOOLS)/mypy
	$(NODE_TOOLS)/biome ci --error-on-warnings
	$(NODE_TOOLS)/tsc -p hosts/node --noEmit
	$(NODE_TOOLS)/tsc -p bindings/web --noEmit
	$(NODE_TOOLS)/tsc -p hosts/cli/web
	$(NODE_TOOLS)/tsc -p core/src/agents/pi
	$(TOOLS)/python scripts/generate --check

format: $(INSTALLED)
	cargo fmt
	$(TOOLS)/ruff format
	$(NODE_TOOLS)/biome check --write

generate: $(INSTALLED)
	GENERATE=1 $(CORE_TESTS) --test simulated generated
	$(TOOLS)/python scripts/generate

reference: build $(INSTALLED)
	GENERATE=1 $(TOOLS)/pytest -q tests/review/test_first_run.py -k reference

# Add MADP=/path/to/madp to measure MADP in the same run.
bench: build
	python3 bench/dialogues.py target/release $(if $(MADP),--madp $(MADP))

bench-mail: build
	cargo bench --quiet --locked -p onrecord -p onrecord-cli --bench mail

# BSPL is a Python that has the package bspl, and PROTOCOLS a folder of samples.
bench-guard: build
	python3 bench/guard.py $(BSPL) $(PROTOCOLS)

# Add EARLIER=/path/to/onrecord to measure `list` and `inbox` beside another build.
bench-reviews: build
	python3 bench/reviews.py target/release $(EARLIER)

# FASTIFY is a clone of fastify, and PEER the program of open-code-review.
bench-coverage: build
	scripts/isolated python3 bench/coverage.py target/release $(FASTIFY) $(PEER)

bench-audit: build
	python3 bench/audit.py target/release $(COMMITS)

bench-growth: build
	python3 bench/growth.py target/release

bench-proofs: build
	python3 bench/proofs.py target/release

bench-safety: build
	python3 bench/safety.py target/release

bench-scale: build $(INSTALLED)
	$(TOOLS)/python bench/scale.py target/release

bench-mesh: build
	python3 bench/mesh.py target/release

# POSTGRES is the URL of a database on this machine, in which it makes and drops schemas.
bench-server: build
	cargo bench --quiet --locked -p onrecord -p onrecord-cli --bench server -- $(CURDIR)/target/release/onrecord $(POSTGRES)

bench-hosts: dist
	python3 bench/hosts.py dist

$(TOOLS)/.installed: tests/requirements.txt
	python3 -m venv .tools/python
	$(TOOLS)/pip install --quiet --disable-pip-version-check -r $<
	touch $@

node_modules/.installed: package-lock.json
	npm ci --silent
	touch $@
