// Seven BiLSTM layers of 512 cells, with gated skips to the output.
(import 'corpus.libsonnet')({
  encoder: { type: 'skip_lstm', hidden_size: 512, num_layers: 7, first_dropout: 0.5 },
})
