// beam.jsonnet with parts of speech, from a tagger that is trained first:
//   allennlp train training_config/ewt/window_mlp.jsonnet -s runs/ewt-pos
(import 'corpus.libsonnet')((import '../tagger_methods.libsonnet').beam {
  reader+: { pos_tagger: 'runs/ewt-pos/model.tar.gz' },
  pos_dim: 20,
})
