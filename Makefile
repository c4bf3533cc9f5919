PYTHON ?= python3
BIN := .venv/bin
# Many tests wait on other processes, so two run for each core.
TESTS_AT_ONCE ?= $(shell expr 2 \* $$(getconf _NPROCESSORS_ONLN))

.PHONY: run serve test quick lint bench bytecode

run: .venv/has-arena
	$(BIN)/arena run

# make serve HOST=0.0.0.0 serves a classroom. Some shells set HOST themselves, so only make's command line counts.
HOST := 127.0.0.1
PORT := 8000
CONTEST := contest
serve: .venv/has-server | $(filter contest,$(CONTEST))
	$(BIN)/arena serve $(CONTEST) --host $(HOST) --port $(PORT)

# The league is made under another name, so that an interrupted set-up leaves no half of one.
contest: | .venv/has-server
	rm -rf contest.new
	$(BIN)/arena league init contest.new --name "Dominoes contest" >/dev/null
	for bot in random heavy tracker; do $(BIN)/arena submit house:$$bot --league contest.new --benchmark >/dev/null || exit 1; done
	-command -v cargo >/dev/null && $(BIN)/arena submit house:solver --league contest.new --benchmark >/dev/null
	mv contest.new contest

test: .venv/has-test bytecode
	$(BIN)/pytest -q -n $(TESTS_AT_ONCE) --dist loadgroup -m "not alone"
	$(BIN)/pytest -q -m alone

quick: .venv/has-test bytecode
	$(BIN)/pytest -q -n auto -m quick

lint: .venv/has-test .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy --strict
	for source in bots/*/bot.py bots/kits/python/strategy.py; do $(BIN)/mypy --strict $$source || exit 1; done

# make bench FASTCHESS=path/to/fastchess measures that too, and AGAINST=path/to/python the arena that it has.
# The speeds take ten minutes, and the two simulations of intervals as long again.
bench: .venv/has-test bytecode
	$(BIN)/python tests/benchmark/speed.py $(if $(FASTCHESS),--fastchess "$(FASTCHESS)")
	$(BIN)/python tests/benchmark/speed.py everyday $(if $(AGAINST),--against "$(AGAINST)")
	$(BIN)/python -m tests.benchmark.verdicts
	$(BIN)/python -m tests.benchmark.adaptive 1000 top

# Under PYTHONDONTWRITEBYTECODE, each of thousands of subprocesses would compile the package again.
bytecode: | $(BIN)/pip
	$(BIN)/python -m compileall -q arena

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/has-arena: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	@touch $@

.venv/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e ".[$*]"
	@touch $@
