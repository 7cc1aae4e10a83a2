// UD English EWT, with GloVe. Set the reader's `tag_column` to 'xpos' for Penn Treebank tags.
local tagger = import '../tagger.libsonnet';

local defaults = {
  reader: { type: 'token_tags', tag_column: 'upos', tokenizer: 'spacy:en' },
  vectors: 'data/glove/glove.6B.50d.subset.txt.gz',
  epochs: 5,
};

function(changes={})
  tagger(defaults + changes) {
    train_data_path: 'data/ud-english-ewt/en_ewt-ud-train.conllu.gz',
    validation_data_path: 'data/ud-english-ewt/en_ewt-ud-dev.conllu.gz',
  }
