// A dynamic window before a BiLSTM, on PMB's supertags.
(import 'corpus.libsonnet')((import '../tagger_methods.libsonnet').window_bilstm)
