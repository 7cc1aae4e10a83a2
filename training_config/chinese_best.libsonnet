// The span grid over characters, a lexicon and the lower layers of Chinese BERT, frozen.
local span_grid = import 'span_grid.libsonnet';

function(changes={}) span_grid({
  tokenizer: 'characters',
  filters: 0,
  lexicon: 'data/jieba/dict.txt',
  strategy: 'soft',
  transformer: 'google-bert/bert-base-chinese',
  mixed_layers: [8, 10],
  epochs: 14,
  batch_size: 16,
  learning_rate: 0.003,
} + changes)
