// Seven BiLSTM layers with gated skips to the output, on EWT's universal parts of speech.
(import 'corpus.libsonnet')((import '../tagger_methods.libsonnet').skip_lstm)
