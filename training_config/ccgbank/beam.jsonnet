// The window MLP over words, the treebank's parts of speech and two previous tags.
(import 'corpus.libsonnet')({
  reader+: { feature_labels: ['original_pos'] },
  pos_dim: 50,
  pos_namespace: 'original_pos_tags',
  radius: 3,
  gating: 'fixed',
  history: 2,
  input_dropout: 0.25,
})
