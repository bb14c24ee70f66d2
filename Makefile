PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint bench calibration images

demo: $(VENV)/.package
	$(BIN)/biasvar demo --out demo

test: $(VENV)/.test
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.bench $(VENV)/.boosters
	$(BIN)/python benchmarks/run.py

calibration: $(VENV)/.package
	$(BIN)/python benchmarks/real_tables.py
	$(BIN)/python benchmarks/calibration.py

images: $(VENV)/.test
	$(BIN)/python docs/make_images.py
	$(BIN)/python docs/make_concepts.py
	$(BIN)/python docs/refresh_readme.py

# Dependency groups need pip 25.1.
$(VENV)/.package: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q "pip>=25.1"
	$(BIN)/python -m pip install -q -e .
	touch $@

$(addprefix $(VENV)/., test lint bench boosters integration): $(VENV)/.%: $(VENV)/.package
	$(BIN)/python -m pip install -q --group $*
	touch $@
