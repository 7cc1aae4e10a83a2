// Seven BiLSTM layers with gated skips to the output, on PMB's supertags.
(import 'corpus.libsonnet')((import '../tagger_methods.libsonnet').skip_lstm)
