PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
PEERS ?= .venv-peers
SUFFIX := $(if $(QUICK),-quick)

.PHONY: run test test-slurm lint reproduce-paper1 reproduce-paper2 leaderboard bench

run: $(READY)
	$(BIN)/chaosbench run system=ks model=hybrid_deep_lstm \
		$(if $(QUICK),trainer.epochs=2 evaluator.climate=0)

test: $(READY)
	OMP_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses logical --maxprocesses 8 \
		--dist loadfile --no-loadscope-reorder

test-slurm: $(READY)
	tests/slurm/cluster.sh $(BIN)/pytest -q tests/slurm

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(None if (3, 11) <= sys.version_info < (3, 14) else \
		"error: chaosbench needs Python 3.11 to 3.13. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

# The slowest jobs come first, so that the cores finish together.
reproduce-paper1: $(READY)
	$(BIN)/chaosbench run -m experiment=paper1 model=hybrid_deep_lstm,deep_lstm,hybrid_lstm,lstm \
		system=ks,mg hydra.sweep.dir=outputs/paper1$(SUFFIX) \
		$(if $(QUICK),trainer.epochs=5 evaluator.horizon=600 evaluator.climate=0)
	$(BIN)/python benchmarks/paper1.py outputs/paper1$(SUFFIX)
	@$(if $(QUICK),echo "The training was cut short: these are not the published settings.")

reproduce-paper2: $(READY)
	$(BIN)/python benchmarks/paper2.py outputs/paper2$(SUFFIX) $(if $(QUICK),--quick)

leaderboard: $(READY)
	$(BIN)/python benchmarks/leaderboard.py outputs/leaderboard$(SUFFIX) $(if $(QUICK),--quick)

$(PEERS)/.ready: pyproject.toml benchmarks/peers.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet --requirement benchmarks/peers.txt --editable .
	touch $@

# Leave the machine idle. docs/speed.md and docs/peers.md hold the results.
bench: $(READY) $(PEERS)/.ready
	$(BIN)/python benchmarks/interfaces.py
	$(BIN)/python benchmarks/time_to_skill.py
	$(BIN)/python benchmarks/sweeps.py
	$(PEERS)/bin/python benchmarks/against_peers.py
	$(PEERS)/bin/python benchmarks/against_reservoirpy.py
	$(PEERS)/bin/python benchmarks/dysts_contest.py 2027
	$(if $(RECORDS),$(PEERS)/bin/python benchmarks/measured.py --records=$(RECORDS) --peers=yes)
