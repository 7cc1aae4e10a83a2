// The baseline: AllenNLP's simple_tagger with a BiLSTM, on PMB's supertags.
(import 'corpus.libsonnet')((import '../tagger_methods.libsonnet').simple_tagger)
