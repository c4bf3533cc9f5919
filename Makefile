PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test quick lint bench

run: .venv/has-arena
	$(BIN)/arena run

test: .venv/has-test
	$(BIN)/pytest -q -n auto --dist loadgroup -m "not alone"
	$(BIN)/pytest -q -m alone

quick: .venv/has-test
	$(BIN)/pytest -q -n auto -m quick

lint: .venv/has-test .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy --strict
	for source in bots/*/bot.py bots/kits/python/strategy.py; do $(BIN)/mypy --strict $$source || exit 1; done

# make bench FASTCHESS=path/to/fastchess measures that too.
bench: .venv/has-arena
	$(BIN)/python tests/benchmark/speed.py $(if $(FASTCHESS),--fastchess "$(FASTCHESS)")

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/has-arena: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	@touch $@

.venv/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e ".[$*]"
	@touch $@
