// With so little training text, large vectors pay, and half the words are left to them alone.
{
  vectors: 'spacy:en_core_web_lg',
  word_dim: 200,
  word_dropout: 0.5,
  span_sums: true,
  token_dropout: 0.1,
  epochs: 22,
}
