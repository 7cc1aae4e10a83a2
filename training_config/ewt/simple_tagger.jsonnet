// The baseline: AllenNLP's simple_tagger with a BiLSTM, on EWT's universal parts of speech.
(import 'corpus.libsonnet')((import '../tagger_methods.libsonnet').simple_tagger)
