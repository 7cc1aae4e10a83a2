// The settings that best.jsonnet and its baseline share.
{
  vectors: 'spacy:en_core_web_lg',
  word_dim: 100,
  filters: 64,
  radius: 0,
  gating: 'fixed',
  encoder: { type: 'compiled_bilstm', hidden_size: 128, num_layers: 2, dropout: 0.25 },
  input_dropout: 0.25,
  dropout: 0.25,
  epochs: 8,
  learning_rate: 0.006,
}
