// The parser on CADEC, over spaCy's en_core_web_lg and frozen MPNet in place of the paper's ELMo.
local transition = import '../transition.libsonnet';

transition({
  vectors: 'spacy:en_core_web_lg',
  word_dim: 100,
  word_dropout: 0.4,
  transformer: 'sentence-transformers/all-mpnet-base-v2',
  mixed_layers: [6, 8],
  epochs: 10,
  learning_rate: 0.003,
}) + (import 'corpus.libsonnet') + {
  trainer+: { moving_average: { type: 'exponential', decay: 0.997 } },
}
