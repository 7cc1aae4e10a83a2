// Names of genes and mice run together, as in "TauEWS", and hardly a mention is over 24 tokens.
{
  tokenizer: 'word_parts',
  max_width: 24,
  vectors: 'spacy:en_core_web_lg',
  word_dim: 100,
  word_dropout: 0.15,
  encoder_size: 160,
  span_sums: true,
  pool_repeats: true,
  dropout: 0.3,
  epochs: 7,
  learning_rate: 0.005,
}
