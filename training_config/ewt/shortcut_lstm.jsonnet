// Seven layers of shortcut blocks, on EWT's universal parts of speech.
(import 'corpus.libsonnet')((import '../tagger_methods.libsonnet').shortcut_lstm)
