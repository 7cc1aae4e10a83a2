// The span grid on GENIA, over spaCy's en_core_web_lg and the lower layers of MiniLM, frozen.
local span_grid = import '../span_grid.libsonnet';

span_grid((import 'settings.libsonnet') {
  vectors: 'spacy:en_core_web_lg',
  word_dim: 100,
  word_dropout: 0.2,
  // It was trained on scientific abstracts, among much else, and costs a quarter of BERT.
  transformer: 'sentence-transformers/all-MiniLM-L12-v2',
  transformer_dim: 384,
  transformer_layers: 9,
  frozen_layers: 9,
  encoder_size: 192,
  dropout: 0.4,
  epochs: 13,
  learning_rate: 0.004,
  threshold: 0.45,
}) + import 'corpus.libsonnet'
