PYTHON ?= python3
BIN := .venv/bin
LANDMARKS := shape_predictor_68_face_landmarks.dat
TEST_MODELS := .venv/test-models
DEBIAN := $(CURDIR)/.venv/debian
APT := apt-get -qq -o Dir::State::Lists=$(DEBIAN)/lists -o Dir::Cache=$(DEBIAN)/cache -o APT::Sandbox::User=$$(id -un)

.PHONY: setup appearance demo test lint bench docs screenshots pins

setup: .venv/models-sought  ## Install into .venv, with the model files that can be had

appearance: $(TEST_MODELS)/sought  ## Add the appearance extra and its model, which `make test` then covers
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[appearance]'
	$(BIN)/ageaudit models fetch appearance
	$(BIN)/python -m tests.support.gather_models $(TEST_MODELS)

demo: setup
	$(BIN)/ageaudit demo

test: $(TEST_MODELS)/sought
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --dist worksteal

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(TEST_MODELS)/sought  ## All benchmarks, or some: make bench ONLY="measuring cloud"
	$(BIN)/python -m tests.benchmarks $(ONLY)

docs: .venv/installed  ## Write docs/commands.md from the commands' own help
	$(BIN)/python -m tests.reference

screenshots: $(TEST_MODELS)/sought
	$(BIN)/python -m tests.screenshots

pins: .venv/installed  ## Write constraints.txt afresh
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip compile --quiet pyproject.toml --all-extras --python-version 3.11 \
		--no-header --no-annotate --output-file constraints.txt

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[local,cluster,dev]'
	touch $@

# Debian's package is unpacked here, which needs no root. A model file that cannot be had is not fatal.
.venv/models-sought: .venv/installed
	@if command -v apt-get >/dev/null && [ ! -f /usr/share/dlib/$(LANDMARKS) ]; then \
		mkdir -p $(DEBIAN)/lists/partial $(DEBIAN)/cache; \
		(cd $(DEBIAN) && $(APT) update && $(APT) download libdlib-data && dpkg-deb -x libdlib-data*.deb .) \
			>/dev/null 2>&1 && $(BIN)/ageaudit models add $(DEBIAN)/usr/share/dlib/$(LANDMARKS); \
		rm -rf $(DEBIAN); \
	fi
	@$(BIN)/ageaudit models fetch || true
	touch $@

$(TEST_MODELS)/sought: .venv/models-sought
	$(BIN)/python -m tests.support.gather_models $(TEST_MODELS)
	touch $@
