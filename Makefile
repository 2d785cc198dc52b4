PYTHON ?= python3
VENV ?= .venv
# The release that the project is tested with. `make verify TORCH=torch` takes the newest.
TORCH ?= torch==2.13.0
BIN := $(VENV)/bin

.PHONY: verify test docs gpu faults lint dev peers coq

verify: coq $(VENV)/installed
	$(BIN)/relubias verify $(CLAIMS)

# Each worker has one core. Torch's threads would wait for the others', or spin on them.
test: coq $(VENV)/installed
	OMP_NUM_THREADS=1 OMP_WAIT_POLICY=passive \
	  $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup

gpu: $(VENV)/installed
	$(BIN)/python -m benchmarks.gpu

faults: coq $(VENV)/installed
	$(BIN)/python -m tests.faults

docs: $(VENV)/installed
	$(BIN)/python scripts/write_reference.py

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

dev: $(VENV)/installed-dev

# `COQ=no` leaves it out.
coq:
	@COQ="$(COQ)" sh scripts/install-coq

# Without their dependencies: torchattacks asks for torchvision, never imports it, and pins requests.
peers: $(VENV)/installed
	$(BIN)/pip install --no-deps foolbox==3.3.4 torchattacks==3.5.1 pyautoattack==0.2.0 eagerpy
	$(BIN)/pip install gitpython tqdm

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install "$(TORCH)" -e .
	touch $@

$(VENV)/installed-dev: $(VENV)/installed
	$(BIN)/pip install -e ".[dev]"
	touch $@
