// A dynamic window before an MLP, on PMB's supertags.
(import 'corpus.libsonnet')((import '../tagger_methods.libsonnet').window_mlp)
