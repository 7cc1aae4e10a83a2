// The span grid on the model-written English demo corpus.
local span_grid = import '../span_grid.libsonnet';

span_grid({
  encoder_size: 64,
  span_sums: true,
  dropout: 0.3,
  epochs: 20,
  batch_size: 16,
  learning_rate: 0.01,
}) {
  train_data_path: 'fixtures/demo/english/train.jsonl',
  validation_data_path: 'fixtures/demo/english/dev.jsonl',
}
