// GENIA is five times CADEC's size, so it takes fewer epochs and less dropout.
{
  vectors: 'data/glove/glove.6B.50d.subset.txt.gz',
  encoder_size: 128,
  dropout: 0.3,
  word_dropout: 0.1,
  epochs: 6,
  learning_rate: 0.006,
}
