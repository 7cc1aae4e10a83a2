// Each method as settings for tagger.libsonnet, at sizes that train in minutes on one core.
{
  local bilstm = { encoder: { type: 'compiled_bilstm', hidden_size: 128 }, learning_rate: 0.01 },
  local deep(type) = { encoder: { type: type, hidden_size: 48, num_layers: 7 }, learning_rate: 0.007 },

  beam: { radius: 3, gating: 'fixed', history: 2, input_dropout: 0.25 },
  window_mlp: { radius: 3 },
  window_rnn: { encoder: { type: 'rnn', hidden_size: 128 } },
  window_bilstm: bilstm,
  skip_lstm: deep('skip_lstm'),
  shortcut_lstm: deep('shortcut_lstm'),
  simple_tagger: bilstm { simple_tagger: true },
}
