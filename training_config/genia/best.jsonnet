// genia/span_grid with a transformer beside its word vectors and character CNN.
local span_grid = import '../span_grid.libsonnet';

span_grid((import 'settings.libsonnet') {
  transformer: 'distilbert/distilbert-base-uncased',
  frozen_layers: 2,
  epochs: 3,
  learning_rate: 0.003,
}) + import 'corpus.libsonnet'
