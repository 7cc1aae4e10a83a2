// Seven layers of shortcut blocks, on PMB's supertags.
(import 'corpus.libsonnet')((import '../tagger_methods.libsonnet').shortcut_lstm)
