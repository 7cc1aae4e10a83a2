// A dynamic window of three tokens before a two-layer BiLSTM.
(import 'window.libsonnet')({
  encoder: { type: 'compiled_bilstm', hidden_size: 512, num_layers: 2, dropout: 0.5 },
})
