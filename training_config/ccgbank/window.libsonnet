// What the dynamic window's recipes share.
function(changes={})
  (import 'corpus.libsonnet')({
    vectors: 'data/glove/glove.6B.200d.txt',
    word_dim: 200,
    gate_dropout: 0.5,
  } + changes)
