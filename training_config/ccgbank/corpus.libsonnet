// CCGbank's AUTO files, joined: sections 02 to 21 and section 00. The reader is allennlp-models'.
local tagger = import '../tagger.libsonnet';

local defaults = {
  reader: { type: 'ccgbank' },
  vectors: 'data/glove/glove.6B.100d.txt',
  word_dim: 100,
  input_dropout: 0,
  gate_dropout: 0.25,
  dropout: 0.5,
  epochs: 30,
  learning_rate: 0.001,
};

function(changes={})
  tagger(defaults + changes) {
    train_data_path: 'data/ccgbank/train.auto',
    validation_data_path: 'data/ccgbank/dev.auto',
  }
