// The window MLP with two previous tags and beam search, on PMB's supertags.
(import 'corpus.libsonnet')((import '../tagger_methods.libsonnet').beam)
