PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: run test lint checkpoints lock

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

# Training refuses to write among the shipped checkpoints, so this copies its results in.
# CARDS names a file with cards for the stories of sample, dev and validation.
NAMES := default duluth fast graded $(if $(CARDS),cards)
GRADED := cascade.enabled=true judge.mode=graded judge.backend=batch judge.model=capable-model judge.offline=true

checkpoints: $(INSTALLED)
	$(BIN)/narsim votes import=benchmarks/capable-model-votes.jsonl
	set -e; for name in $(NAMES); do \
	  case $$name in \
	    duluth) own=data.train=dev;; \
	    graded) own="$(GRADED)";; \
	    cards) own="$(GRADED) cards.file=$(CARDS)";; \
	    *) own=;; \
	  esac; \
	  rm -rf outputs/shipped/$$name; \
	  $(BIN)/python train.py experiment=$$name 'data.train=[sample,dev]' data.val=validation $$own output=outputs/shipped/$$name; \
	  rm -rf checkpoints/$$name; mkdir checkpoints/$$name; \
	  cp outputs/shipped/$$name/checkpoint.json outputs/shipped/$$name/tensors.safetensors checkpoints/$$name; \
	done

lock: $(INSTALLED)
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+cpu$$//' | grep -Ev '^(nvidia|cuda|triton)' > requirements.lock

$(INSTALLED): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --editable '.[dev,ray,tensorboard]'
	touch $@
