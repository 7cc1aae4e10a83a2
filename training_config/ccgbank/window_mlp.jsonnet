// A dynamic window of nine tokens before an MLP.
(import 'window.libsonnet')({
  radius: 4,
  hidden_dim: 512,
})
