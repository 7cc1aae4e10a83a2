// The span grid on GENIA, over spaCy's en_core_web_lg and the lower layers of MPNet, frozen.
local span_grid = import '../span_grid.libsonnet';

span_grid((import 'settings.libsonnet') {
  vectors: 'spacy:en_core_web_lg',
  word_dim: 100,
  word_dropout: 0.2,
  // It was trained on scientific abstracts, among much else.
  transformer: 'sentence-transformers/all-mpnet-base-v2',
  mixed_layers: [7, 9],
  encoder_size: 192,
  dropout: 0.4,
  epochs: 9,
  learning_rate: 0.003,
  threshold: 0.45,
}) + import 'corpus.libsonnet'
