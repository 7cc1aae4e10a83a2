// Nine layers of shortcut blocks, as wide as the window: 3 × (100 + 5 + 50).
(import 'corpus.libsonnet')({
  encoder: { type: 'shortcut_lstm', hidden_size: 465, num_layers: 9, first_dropout: 0.5 },
})
