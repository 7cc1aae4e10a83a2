// cadec/span_grid with RoBERTa beside its word vectors and character CNN.
local span_grid = import '../span_grid.libsonnet';

span_grid({
  vectors: 'data/glove/glove.6B.50d.subset.txt.gz',
  transformer: 'FacebookAI/roberta-base',
  frozen_layers: 4,
  dropout: 0.3,
  epochs: 4,
  batch_size: 16,
  learning_rate: 0.002,
}) + import 'corpus.libsonnet'
