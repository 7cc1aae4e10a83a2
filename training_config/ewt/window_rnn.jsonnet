// A dynamic window before an Elman RNN, on EWT's universal parts of speech.
(import 'corpus.libsonnet')((import '../tagger_methods.libsonnet').window_rnn)
