// A dynamic window before a BiLSTM, on EWT's universal parts of speech.
(import 'corpus.libsonnet')((import '../tagger_methods.libsonnet').window_bilstm)
