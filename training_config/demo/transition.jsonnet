// The parser on the model-written English demo corpus.
local transition = import '../transition.libsonnet';

transition({ encoder_size: 64, word_dropout: 0.1, dropout: 0.4, epochs: 20, batch_size: 16, learning_rate: 0.01 }) {
  train_data_path: 'fixtures/demo/english/train.jsonl',
  validation_data_path: 'fixtures/demo/english/dev.jsonl',
}
