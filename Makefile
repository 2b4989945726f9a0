# `make reproduce` measures and draws; `make test` tests. Both set up what they need in .venv.

PYTHON ?= $(shell for p in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$p -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$p && break; done)
VENV ?= .venv
SCALE ?= quick
# auto (the cards in this machine), none, or compute capabilities such as 90 or "80;90".
CUDA_ARCHS ?= $(or $(CIPHERBENCH_CUDA_ARCHS),auto)
# The driver's version, such as 535, if the code will run on another machine.
CUDA_DRIVER ?= $(CIPHERBENCH_CUDA_DRIVER)
export CIPHERBENCH_CUDA_DRIVER := $(CUDA_DRIVER)
EMULATOR ?= OFF
BUNDLE ?= dist/bundle
# 1 runs each variant in its image; see docs/containers.md.
CONTAINERS ?= 0
$(if $(filter-out 0 1,$(CONTAINERS)),$(error CONTAINERS = $(CONTAINERS): must be 0 or 1))
CONTAINED := $(filter 1,$(CONTAINERS))
# The images then have the CUDA variants, and this machine needs no nvcc.
HOST_ARCHS := $(if $(CONTAINED),none,$(CUDA_ARCHS))

BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)
export PIP_DISABLE_PIP_VERSION_CHECK := 1
# Python compiles the few modules that are used when it first meets them, where pip would compile all.
unexport PYTHONDONTWRITEBYTECODE
export PIP_COMPILE := false
PIP := "$(BIN)/python" -m pip --quiet
BUILD := build/$(notdir $(VENV))
CARD := $(shell nvidia-smi -L 2>/dev/null)
# Test files run at once. With a card they take turns, so that none disturbs another's use of it.
JOBS ?= $(if $(CARD),0,auto --maxprocesses 4)
TOOLCHAIN := CIPHERBENCH_CUDA_ARCHS="$(HOST_ARCHS)" PYTHONPATH="src$${PYTHONPATH:+:$$PYTHONPATH}" \
	"$(BIN)/python" -m cipherbench_toolchain
# TFHE-rs takes about ten minutes to compile, which only a full reproduction waits for.
CARGO := $(shell command -v cargo)
LONG_PEERS := $(and $(CARGO),$(filter paper,$(SCALE)),tfhe_rs)
NATIVE = $(shell find impls src tests -name '*.[ch]pp' -o -name '*.cu' -o -name '*.cuh' -o -name '*.h')

.PHONY: reproduce test lint build openfhe tfhe_rs wheel bundle pins
.NOTPARALLEL:

reproduce: build
	-@$(if $(CONTAINED),,$(MAKE) --no-print-directory openfhe $(LONG_PEERS))
	$(if $(CONTAINED),CIPHERBENCH_CUDA_ARCHS="$(CUDA_ARCHS)") "$(BIN)/cipherbench" reproduce \
		--scale $(SCALE) $(if $(BUDGET),--budget $(BUDGET)) $(if $(CONTAINED),--containers) $(ARGS)

test lint: EMULATOR = ON
test: build $(VENV)/.dev $(VENV)/.mnist
	-@$(MAKE) --no-print-directory openfhe
	"$(BIN)/pytest" --numprocesses $(JOBS) --dist loadfile --no-loadscope-reorder $(ARGS)

lint: build $(VENV)/.dev
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	$(if $(shell cargo fmt --version 2>/dev/null),cargo fmt --check --manifest-path impls/tfhe_rs/Cargo.toml)
	"$(BIN)/clang-format" --dry-run --Werror $(NATIVE)
	for file in $(filter %.cpp,$(NATIVE)); do grep -q "/$$file" $(BUILD)/compile_commands.json && echo $$file; done \
		| xargs -P "$$(nproc)" -n 1 "$(BIN)/clang-tidy" --quiet \
		-p $(BUILD) --extra-arg=-idirafter"$$($(CXX) -print-file-name=include)"

# `make reproduce` keeps a build that was made from the same files and settings, unless that lacks
# the CUDA code that it wanted.
BUILT_FROM = { echo "$(EMULATOR) $$CMAKE_PREFIX_PATH" $$CIPHERBENCH_CHEDDAR_BUILD \
	$$CIPHERBENCH_PHANTOM_PREFIX $$CIPHERBENCH_HEONGPU_PREFIX; $(TOOLCHAIN) facts; \
	git rev-parse HEAD; find CMakeLists.txt cmake impls pyproject.toml requirements src $(VENV)/.base \
	-name __pycache__ -prune -o -type f -printf '%p %T@\n'; } 2>/dev/null | cksum
reproduce: KEEP = yes
build: $(VENV)/.base
	@state=$$($(BUILT_FROM)); \
	if [ -z "$(KEEP)" ] || [ "$$state" != "$$(cat $(VENV)/.built 2>/dev/null)" ]; then \
		echo "Building cipherbench" && rm -f $(VENV)/.built && \
		CIPHERBENCH_CUDA_ARCHS="$(HOST_ARCHS)" CIPHERBENCH_EMULATOR=$(EMULATOR) $(PIP) install \
			--no-build-isolation --no-deps --config-settings=build-dir=$(BUILD) --editable . && \
		if $(TOOLCHAIN) built; then echo "$$state" > $(VENV)/.built; fi; \
	fi

openfhe:
	@impls/openfhe/install.sh .venv-openfhe

tfhe_rs: .venv-tfhe_rs/.built
.venv-tfhe_rs/.built: $(wildcard impls/tfhe_rs/*.toml impls/tfhe_rs/*.lock impls/tfhe_rs/*.rs impls/tfhe_rs/src/*)
	@test -n "$(CARGO)" || { echo "tfhe_rs needs cargo: see https://rustup.rs"; exit 2; }
	@echo "Building TFHE-rs, which takes about ten minutes the first time"
	@$(PYTHON) -m venv $(@D) && CARGO_TARGET_DIR="$(abspath build/tfhe_rs)" \
		$(@D)/bin/python -m pip --quiet install --force-reinstall ./impls/tfhe_rs
	@touch $@

# Wheels for a host without a package index; see docs/offline.md.
bundle: wheel
	$(PIP) wheel --prefer-binary --wheel-dir "$(BUNDLE)" -r requirements/run.txt

wheel: $(VENV)/.base
	@test -n "$(filter-out auto,$(CUDA_ARCHS))" || { echo "Name the host's card, as in CUDA_ARCHS=90"; exit 2; }
	rm -f "$(BUNDLE)"/*.whl
	CIPHERBENCH_CUDA_ARCHS="$(CUDA_ARCHS)" CIPHERBENCH_CUDA_REQUIRED=1 $(PIP) wheel --no-build-isolation \
		--no-deps --config-settings=build-dir=$(BUILD)-bundle --wheel-dir "$(BUNDLE)" .

pins: $(VENV)/.dev
	export='uv export --quiet --no-header --no-annotate --no-emit-project --no-default-groups'; \
	$$export -o requirements/run.txt && $$export --extra workflow --group build -o requirements/base.txt && \
	for group in cuda cufft12 cufft13 rattler dev; do $$export --only-group $$group -o requirements/$$group.txt || exit; done
	rm uv.lock

# Each step of the set-up leaves its mark last, so that one which was interrupted runs again.
$(VENV)/.made:
	@test -n "$(PYTHON)" || { echo "cipherbench needs Python 3.11 or newer: set PYTHON"; exit 2; }
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || \
		{ echo "$(PYTHON) cannot make a virtual environment: install the package $(notdir $(PYTHON))-venv"; exit 2; }
	@$(PIP) --version >/dev/null 2>&1 || \
		{ rm -rf "$(VENV)"/lib/python3*/site-packages/pip-*.dist-info && $(PYTHON) -m venv "$(VENV)"; }
	@touch $@

# pip would take a package that it had half unpacked for an installed one.
$(VENV)/.mnist: PIP_FLAGS = --no-deps
$(VENV)/.%: requirements/%.txt $(VENV)/.made
	@again=$$(test -e $@-begun && echo --ignore-installed); touch $@-begun; echo "Installing $<"; \
		$(PIP) install $(PIP_FLAGS) $$again --requirement $<
	@mv $@-begun $@ && touch $@
