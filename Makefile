PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: run test lint checkpoints adapter lock

run: $(INSTALLED)
	$(BIN)/python train.py
	$(BIN)/python predict.py checkpoint=latest input=example output=outputs/example.jsonl details=outputs/details.jsonl
	@echo "The first verdicts on the bundled example; all are in outputs/details.jsonl:"
	@head -n 3 outputs/details.jsonl

test: lint
	$(BIN)/python -m pytest

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Training refuses to write among the shipped checkpoints, so these two copy its results in.
checkpoints: $(INSTALLED)
	set -e; for name in default duluth fast; do \
	  rm -rf outputs/shipped/$$name; \
	  if [ $$name = duluth ]; then data=dev; else data='[sample,dev]'; fi; \
	  $(BIN)/python train.py experiment=$$name "data.train=$$data" data.val=validation output=outputs/shipped/$$name; \
	  rm -rf checkpoints/$$name; mkdir checkpoints/$$name; \
	  cp outputs/shipped/$$name/checkpoint.json outputs/shipped/$$name/*.safetensors checkpoints/$$name; \
	done

adapter: $(INSTALLED)
	$(BIN)/narsim tune output=outputs/shipped/all-mpnet-base-v2.safetensors
	cp outputs/shipped/all-mpnet-base-v2.safetensors checkpoints/adapters

lock: $(INSTALLED)
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+cpu$$//' | grep -Ev '^(nvidia|cuda|triton)' > requirements.lock

$(INSTALLED): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --editable '.[dev,ray,tensorboard]'
	touch $@
