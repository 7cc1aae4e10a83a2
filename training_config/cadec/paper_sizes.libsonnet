// The sizes of Dai et al. (ACL 2020), as settings for transition.libsonnet.
{
  word_dim: 100,
  filters: 128,
  encoder_size: 200,
  encoder_layers: 2,
  parser_dim: 400,
  history_dim: 400,
  hidden_dim: 200,
  dropout: 0.5,
  epochs: 20,
  batch_size: 8,
  learning_rate: 0.001,
  weight_decay: 0,
}
