// The CCG supertags of the Parallel Meaning Bank's English gold part, with GloVe.
local tagger = import '../tagger.libsonnet';

local defaults = {
  reader: { type: 'token_tags', tag_column: 5, tokenizer: 'spacy:en' },
  vectors: 'data/glove/glove.6B.50d.subset.txt.gz',
  epochs: 8,
};

function(changes={})
  tagger(defaults + changes) {
    train_data_path: 'data/pmb/train.conll',
    validation_data_path: 'data/pmb/dev.conll',
  }
