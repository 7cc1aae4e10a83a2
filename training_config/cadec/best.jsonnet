// The span grid on CADEC, over spaCy's en_core_web_lg and the lower layers of MPNet, frozen.
local span_grid = import '../span_grid.libsonnet';

span_grid((import 'settings.libsonnet') {
  transformer: 'sentence-transformers/all-mpnet-base-v2',
  mixed_layers: [5, 7],
  encoder_layers: 2,
  word_dropout: 0.4,
  dropout: 0.4,
  token_dropout: 0.2,
  epochs: 14,
  learning_rate: 0.003,
}) + import 'corpus.libsonnet'
