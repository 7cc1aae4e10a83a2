// The span grid over Chinese BERT, characters and jieba's dictionary.
local span_grid = import 'span_grid.libsonnet';

function(changes={}) span_grid({
  tokenizer: 'characters',
  filters: 0,
  lexicon: 'data/jieba/dict.txt',
  transformer: 'google-bert/bert-base-chinese',
  frozen_layers: 6,
  dropout: 0.3,
  epochs: 4,
  batch_size: 8,
  learning_rate: 0.002,
} + changes)
