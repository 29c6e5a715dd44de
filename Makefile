PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
export PATH := $(CURDIR)/$(BIN):$(PATH)

# conda-forge's Quarto works only inside its environment.
WITH_QUARTO := $(if $(wildcard .venv-quarto/bin/quarto),micromamba run --prefix $(CURDIR)/.venv-quarto)

.PHONY: demo test test-site test-minimum lint export notebook docs preview readme quarto needs-quarto benchmark

demo: .venv/.runtime
	$(BIN)/python -m hilbert_nbdev._cli.demo demo-output

# One thread for each worker, unless a test asks for more, or the workers would fight over the cores.
# Hundreds of processes import the package, so its bytecode is written first.
test: .venv/.dev
	$(BIN)/python -m compileall -q hilbert_nbdev
	OMP_NUM_THREADS=1 NUMBA_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

# The oldest version of each library that settings.ini allows. The tests of the notebooks, the site and the
# build are left out, as their tools need newer ones. This torch is a CUDA build of several GB.
TESTS ?= tests --ignore tests/test_notebooks.py --ignore tests/test_site.py --ignore tests/test_packaging.py \
	--ignore tests/test_pages.py --ignore tests/test_explorer.py
test-minimum: .venv-minimum/.ready
	OMP_NUM_THREADS=1 .venv-minimum/bin/pytest $(TESTS)

.venv-minimum/.ready: settings.ini
	$(PYTHON) -m venv --clear .venv-minimum
	sed -n -E 's/^(explore_|biom_|nexus_|obo_|skbio_|dask_|search_)?requirements = //p' settings.ini | tr ' ' '\n' | sed 's/>=/==/' > .venv-minimum/pins.txt
	.venv-minimum/bin/python -m pip install --quiet --requirement .venv-minimum/pins.txt \
		--editable . pytest hypothesis docstring_parser sympy mpmath gensim polars igraph
	@touch $@

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

export: .venv/.dev
	$(BIN)/ruff format --quiet nbs
	$(BIN)/nbdev-export
	$(BIN)/python -m tools.stub
	$(BIN)/nbdev-test nbs/reference.ipynb --save
	$(BIN)/python -m tools.figures
	$(BIN)/nbdev-clean

# Run one notebook, keep its outputs, and export it: make notebook NB=nbs/fit/plan.ipynb
notebook: .venv/.dev
	@test -f "$(NB)" || { echo "Name a notebook, as in: make notebook NB=nbs/fit/plan.ipynb"; exit 1; }
	$(BIN)/ruff format --quiet "$(NB)"
	$(BIN)/nbdev-export
	$(BIN)/nbdev-test "$(NB)" --save
	$(BIN)/nbdev-clean --fname "$(NB)"
	$(BIN)/ruff check "$(NB)"

# nbdev imports tools.pages as it makes a page.
docs readme: export PYTHONPATH := $(CURDIR)

# The tutorial on the explorer shows the demo's page.
docs: needs-quarto .venv/.dev
	rm -rf _proc
	$(WITH_QUARTO) $(BIN)/nbdev-docs
	$(BIN)/python -m hilbert_nbdev._cli.demo _docs/demo
	$(BIN)/python .ci/check_site.py _docs

# The built site in a browser: its search, and every page on a phone.
test-site: docs
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 tests/built_site.py

preview: docs
	$(BIN)/python -m http.server --bind 127.0.0.1 --directory _docs

readme: needs-quarto .venv/.dev
	rm -rf index_files _proc
	$(WITH_QUARTO) $(BIN)/nbdev-readme
	$(WITH_QUARTO) $(BIN)/nbdev-contributing

quarto:
	@command -v micromamba >/dev/null || { echo "This needs micromamba: https://mamba.readthedocs.io"; exit 1; }
	test -e .venv-quarto/bin/quarto || micromamba create --yes --quiet --prefix $(CURDIR)/.venv-quarto \
		--override-channels --channel conda-forge 'quarto>=1.9'

# Checked first, or nbdev would try to install Quarto as root.
needs-quarto:
	@test -n "$(WITH_QUARTO)" || command -v quarto >/dev/null || { \
		echo "Quarto is missing. Run 'make quarto' to get it from conda-forge with micromamba,"; \
		echo "or install it from https://quarto.org/docs/get-started/."; exit 1; }

benchmark-records benchmark-kernel benchmark-scale benchmark-queries benchmark-roads benchmark-maps \
benchmark-hierarchies benchmark-spaces benchmark-routes: benchmark-%: .venv/.bench
	$(BIN)/python benchmarks/$*.py $(if $(DATA),--data "$(DATA)") $(if $(OUTPUT),--output "$(OUTPUT)")

benchmark-pairwise benchmark-comparison benchmark-reading benchmark-tables: benchmark-%: .venv/.bench
	$(BIN)/python benchmarks/$*.py $(if $(OUTPUT),--output "$(OUTPUT)")

benchmark-against: .venv/.dev
	$(BIN)/python benchmarks/against.py $(or $(COMMIT),HEAD)

benchmark-ordination benchmark-groups: benchmark-%: .venv/.bench .venv-r/bin/Rscript
	RSCRIPT=.venv-r/bin/Rscript $(BIN)/python benchmarks/$*.py \
		$(if $(DATA),--data "$(DATA)") $(if $(OUTPUT),--output "$(OUTPUT)")

.venv-r/bin/Rscript:
	micromamba create --yes --quiet --prefix $(CURDIR)/.venv-r --override-channels --channel conda-forge r-base r-vegan

benchmark-links: .venv/.bench .venv-pecanpy/.ready
	PECANPY_PYTHON=.venv-pecanpy/bin/python $(BIN)/python benchmarks/links.py \
		$(if $(DATA),--data "$(DATA)") $(if $(OUTPUT),--output "$(OUTPUT)")

# PecanPy needs NumPy 1.
.venv-pecanpy/.ready:
	$(PYTHON) -m venv .venv-pecanpy
	.venv-pecanpy/bin/python -m pip install --quiet pecanpy
	@touch $@

benchmark: .venv/.bench .venv-pymde/.ready
	PYMDE_PYTHON=.venv-pymde/bin/python $(BIN)/python benchmarks/peers.py \
		$(if $(DATA),--data "$(DATA)") $(if $(OUTPUT),--output "$(OUTPUT)")

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(None if sys.version_info >= (3, 11) else "Python 3.11 or newer is needed: set PYTHON=")'
	$(PYTHON) -m venv .venv

.venv/.runtime: settings.ini setup.py constraints.txt | $(BIN)/python
	@echo "Installing into .venv; the first time takes a few minutes."
	$(INSTALL) --editable '.[explore]'
	@touch $@

.venv/.dev .venv/.bench: .venv/.%: .venv/.runtime
	$(INSTALL) --editable '.[$*]'
	@touch $@

# PyMDE imports torchvision, which dictates its own build of torch.
.venv-pymde/.ready:
	$(PYTHON) -m venv .venv-pymde
	.venv-pymde/bin/python -m pip install --quiet pymde
	@touch $@
