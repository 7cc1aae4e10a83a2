// A dynamic window of three tokens before an Elman RNN.
(import 'window.libsonnet')({
  encoder: { type: 'rnn', hidden_size: 512 },
})
