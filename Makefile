# `make reproduce` measures and draws; `make test` tests. Both set up what they need in .venv.

PYTHON ?= $(shell for p in python3 python3.13 python3.12 python3.11; do \
	$$p -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$p && break; done)
VENV ?= .venv
SCALE ?= quick
# auto (the cards in this machine), none, or compute capabilities such as 90 or "80;90".
CUDA_ARCHS ?= $(or $(CIPHERBENCH_CUDA_ARCHS),auto)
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
NEEDS_CUDA := $(if $(filter auto,$(HOST_ARCHS)),$(CARD),$(filter-out none,$(HOST_ARCHS)))
TOOLS := $(VENV)/.base $(if $(NEEDS_CUDA),$(if $(shell command -v nvcc),,$(VENV)/.cuda $(if $(CARD),$(VENV)/.cufft)))
NATIVE = $(shell find impls src tests -name '*.[ch]pp' -o -name '*.cu' -o -name '*.cuh' -o -name '*.h')

.PHONY: reproduce test lint build openfhe bundle pins
.NOTPARALLEL:

reproduce: build
	-@$(if $(CONTAINED),,$(MAKE) --no-print-directory openfhe)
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
	"$(BIN)/clang-format" --dry-run --Werror $(NATIVE)
	for file in $(filter %.cpp,$(NATIVE)); do grep -q "/$$file" $(BUILD)/compile_commands.json && echo $$file; done \
		| xargs -P "$$(nproc)" -n 1 "$(BIN)/clang-tidy" --quiet \
		-p $(BUILD) --extra-arg=-idirafter"$$($(CXX) -print-file-name=include)"

# `make reproduce` keeps a build that was made from the same files and settings.
BUILT_FROM = { echo "$(HOST_ARCHS) $(EMULATOR) $(CARD) $$CMAKE_PREFIX_PATH $$NVCC_APPEND_FLAGS"; \
	git rev-parse HEAD; find CMakeLists.txt cmake impls pyproject.toml src $(TOOLS) \
	-name __pycache__ -prune -o -type f -printf '%p %T@\n'; } 2>/dev/null | cksum
reproduce: KEEP = yes
build: $(TOOLS)
	@state=$$($(BUILT_FROM)); \
	if [ -z "$(KEEP)" ] || [ "$$state" != "$$(cat $(VENV)/.built 2>/dev/null)" ]; then \
		echo "Building cipherbench" && rm -f $(VENV)/.built && \
		CIPHERBENCH_CUDA_ARCHS="$(HOST_ARCHS)" CIPHERBENCH_EMULATOR=$(EMULATOR) $(PIP) install \
			--no-build-isolation --no-deps --config-settings=build-dir=$(BUILD) --editable . && \
		echo "$$state" > $(VENV)/.built; \
	fi

openfhe:
	@impls/openfhe/install.sh .venv-openfhe

# Wheels for a host without a package index; see docs/offline.md.
bundle: $(TOOLS)
	@test -n "$(filter-out auto,$(CUDA_ARCHS))" || { echo "Name the host's card, as in CUDA_ARCHS=90"; exit 2; }
	rm -f "$(BUNDLE)"/*.whl
	CIPHERBENCH_CUDA_ARCHS="$(CUDA_ARCHS)" $(PIP) wheel --no-build-isolation --no-deps \
		--config-settings=build-dir=$(BUILD)-bundle --wheel-dir "$(BUNDLE)" .
	$(PIP) wheel --prefer-binary --wheel-dir "$(BUNDLE)" -r requirements/run.txt

pins: $(VENV)/.dev
	export='uv export --quiet --no-header --no-annotate --no-emit-project --no-default-groups'; \
	$$export -o requirements/run.txt && $$export --extra workflow --group build -o requirements/base.txt && \
	for group in cuda cufft dev; do $$export --only-group $$group -o requirements/$$group.txt || exit; done
	rm uv.lock

$(VENV)/pyvenv.cfg:
	@test -n "$(PYTHON)" || { echo "cipherbench needs Python 3.11 or newer: set PYTHON"; exit 2; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.mnist: PIP_FLAGS = --no-deps
$(VENV)/.%: requirements/%.txt $(VENV)/pyvenv.cfg
	$(PIP) install $(PIP_FLAGS) --requirement $<
	@touch $@
