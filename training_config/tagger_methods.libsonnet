// Each method as settings for tagger.libsonnet, at sizes that train in minutes on one core.
{
  local bilstm = { type: 'compiled_bilstm', hidden_size: 128 },
  local deep(type) = { encoder: { type: type, hidden_size: 64, num_layers: 7 } },

  beam: { radius: 3, gating: 'fixed', history: 2 },
  window_mlp: { radius: 3 },
  window_rnn: { encoder: { type: 'rnn', hidden_size: 128 } },
  window_bilstm: { encoder: bilstm },
  skip_lstm: deep('skip_lstm'),
  shortcut_lstm: deep('shortcut_lstm'),
  simple_tagger: { simple_tagger: true, encoder: bilstm },

  local large = { vectors: 'spacy:en_core_web_lg', word_dim: 100, filters: 64 },
  best: large { radius: 0, gating: 'fixed', encoder: bilstm { num_layers: 2, dropout: 0.25 }, input_dropout: 0.25, dropout: 0.25 },
  simple_tagger_large: large + self.simple_tagger,
}
