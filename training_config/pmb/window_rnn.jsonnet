// A dynamic window before an Elman RNN, on PMB's supertags.
(import 'corpus.libsonnet')((import '../tagger_methods.libsonnet').window_rnn)
