// The settings that best.jsonnet and its baseline share.
{
  vectors: 'spacy:en_core_web_lg',
  word_dim: 100,
  word_dropout: 0.2,
  encoder: { type: 'compiled_bilstm', hidden_size: 128 },
  epochs: 10,
  weight_decay: 0.3,
}
