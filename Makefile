# Each target first makes .venv and installs into it what the target needs.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint benchmark

demo: .venv/runtime.done
	$(BIN)/scrapy crawl site -a seeds=examples/garden/index.html -a out=harvest/demo
	@echo; cut -f3-6 harvest/demo/images.tsv

test: .venv/test.done
	$(BIN)/pytest -n auto

lint: .venv/lint.done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/test.done
	$(BIN)/python -m benchmarks.crawls

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("webharvest needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/runtime.done: requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install -q -r requirements.txt
	@touch $@

.venv/test.done: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[test]'
	@touch $@

.venv/lint.done: .venv/test.done
	$(BIN)/python -m pip install -q -e '.[lint]'
	@touch $@
