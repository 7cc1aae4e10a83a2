# `make demo` and `make test` build the environment themselves, from Python, pip and make.
PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
RUNS ?= runs

BIN := $(abspath $(VENV))/bin
PIP := $(BIN)/python -m pip install --quiet -c constraints.txt

# AllenNLP imports all of allennlp-models at every start if it can, so that lies apart, for tests
# and benchmarks. The empty punkt folder keeps it from downloading one.
PEERS := $(abspath $(VENV))/peers
WITH_PEERS := PYTHONPATH=$(PEERS) NLTK_DATA=$(PEERS)/nltk_data

.PHONY: install demo test lint bench

install: $(VENV)/installed

$(VENV)/installed: setup.py requirements-run.txt constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(PIP) -e .
	$(PIP) --no-deps allennlp==2.10.1
	touch $@

$(VENV)/installed-dev: $(VENV)/installed
	$(PIP) -e '.[dev,ray,models]'
	$(PIP) --no-deps --upgrade --target $(PEERS) allennlp-models==2.10.1 negspacy==1.1.0
	mkdir -p $(PEERS)/nltk_data/tokenizers/punkt
	touch $@

# $(call show,RECIPE,LANGUAGE,TEST FILE)
define show
	$(BIN)/allennlp train training_config/demo/$(1).jsonnet -s $(RUNS)/demo-$(1) --force
	$(BIN)/allennlp evaluate $(RUNS)/demo-$(1)/model.tar.gz fixtures/demo/$(2)/$(3) \
	    --output-file $(RUNS)/demo-$(1)/test.json > $(RUNS)/demo-$(1)/evaluate.log
	$(BIN)/allennlp predict $(RUNS)/demo-$(1)/model.tar.gz fixtures/demo/$(2)/new.jsonl \
	    --output-file $(RUNS)/demo-$(1)/new.jsonl --silent > $(RUNS)/demo-$(1)/predict.log
endef

REACTIONS := fixtures/demo/reactions
define code_reactions
	$(BIN)/ner-plugins init --train $(REACTIONS)/notes --terms $(REACTIONS)/terms.csv \
	    -o $(RUNS)/demo-codes.jsonnet --force > $(RUNS)/demo-codes.log
	$(BIN)/allennlp train $(RUNS)/demo-codes.jsonnet -s $(RUNS)/demo-codes --force \
	    --overrides '{"folds": 0, "trainer.num_epochs": 10}'
	$(BIN)/ner-plugins annotate $(RUNS)/demo-codes/model.ner $(REACTIONS)/posts.csv \
	    $(RUNS)/demo-codes/reactions.xlsx
endef

demo: $(VENV)/installed
	$(call show,transition,english,test.jsonl)
	$(call show,wc_lstm,chinese,test.char.bmes)
	$(code_reactions)
	@echo
	@echo "Mentions in sentences that training never saw. The demo corpora are model-written and"
	@echo "model-labelled, so the scores in $(RUNS)/demo-*/test.json are no measure of accuracy."
	@$(BIN)/python fixtures/demo/print_mentions.py $(RUNS)/demo-transition/new.jsonl $(RUNS)/demo-wc_lstm/new.jsonl
	@echo
	@echo "A spreadsheet of posts, with codes and negation, from $(RUNS)/demo-codes/reactions.xlsx:"
	@$(BIN)/python fixtures/demo/print_mentions.py $(RUNS)/demo-codes/reactions.xlsx

test: $(VENV)/installed-dev
	$(WITH_PEERS) OMP_NUM_THREADS=1 $(BIN)/python -m pytest -q -n 2 --dist loadfile $(TESTS)

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The benchmarks read data/, which `ner-plugins download` fills; see docs/speed.md.
ENGLISH := cadec/span_grid cadec/transition_glove
CHINESE := resume/wc_lstm
TAGGER := $(RUNS)/pmb/window_bilstm/model.tar.gz
BEST := $(RUNS)/cadec/best/model.tar.gz
SPACY := runs/new-user/cadec/spacy/model-best runs/new-user/weibo/spacy/model-best
archives = $(2:%=$(1)/%/model.tar.gz)

# Some timings are ratios to the first release, which trains the models for them itself.
FIRST := $(RUNS)/first-release
FIRST_BEST := $(FIRST)/runs/cadec/best/model.tar.gz
# It is only timed, so a little training will do.
$(FIRST_BEST): OVERRIDES := -o '{"trainer.num_epochs": 4, "dataset_reader.max_instances": 1000}'

$(FIRST)/setup.py: | $(VENV)/installed-dev
	$(PIP) --upgrade --target $(@D) pyahocorasick
	git archive 37abf92 | tar -x -C $(@D)

$(FIRST)/runs/%/model.tar.gz: | $(FIRST)/setup.py
	cd $(FIRST) && ln -sfn $(abspath data) data && \
	    PYTHONPATH=. $(BIN)/allennlp train training_config/$*.jsonnet -s runs/$* --force $(OVERRIDES)

$(RUNS)/%/model.tar.gz: | $(VENV)/installed-dev
	$(BIN)/allennlp train training_config/$*.jsonnet -s $(@D) --force

# gensim has no build for Python 3.14, so that peer has an environment of its own.
GENSIM_PYTHON ?= python3.13
GENSIM := $(VENV)/gensim/bin/python

$(GENSIM):
	$(GENSIM_PYTHON) -m venv $(VENV)/gensim && $@ -m pip install --quiet gensim

runs/new-user/%/ours/model.ner: | $(VENV)/installed-dev
	$(BIN)/python benchmarks/new_user.py $* ours

runs/new-user/%/spacy/model-best: | $(VENV)/installed-dev
	$(BIN)/python benchmarks/new_user.py $* spacy --steps 200

bench: $(call archives,$(FIRST)/runs,$(ENGLISH) $(CHINESE))
bench: $(call archives,$(RUNS),cadec/span_grid $(CHINESE))
bench: $(TAGGER) $(BEST) $(FIRST_BEST) $(SPACY) $(GENSIM) runs/new-user/cadec/ours/model.ner
	$(BIN)/python benchmarks/interfaces.py $(FIRST) \
	    --english $(call archives,$(FIRST)/runs,$(ENGLISH)) \
	    --chinese $(call archives,$(FIRST)/runs,$(CHINESE)) \
	    --grid $(RUNS)/cadec/span_grid/model.ner --best $(FIRST_BEST) $(BEST:.tar.gz=.ner)
	$(BIN)/python benchmarks/serve.py $(RUNS)/cadec/span_grid/model.ner
	$(BIN)/python benchmarks/codes.py pipe
	$(BIN)/python benchmarks/commands.py --english $(RUNS)/cadec/span_grid/model.tar.gz \
	    --chinese $(call archives,$(RUNS),$(CHINESE)) --tagger $(TAGGER)
	$(BIN)/python benchmarks/embedders.py transformer $(FIRST_BEST)
	$(BIN)/python benchmarks/embedders.py elmo
	$(WITH_PEERS) $(BIN)/python benchmarks/wc_lstm.py
	$(BIN)/python benchmarks/transition.py --settings paper
	$(BIN)/python benchmarks/taggers.py speed
	$(BIN)/python benchmarks/formats.py
	$(BIN)/python benchmarks/formats.py --readers
	$(BIN)/python benchmarks/vectors.py --gensim-python $(GENSIM)
