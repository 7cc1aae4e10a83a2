// The window MLP with two previous tags and beam search, on EWT's universal parts of speech.
(import 'corpus.libsonnet')((import '../tagger_methods.libsonnet').beam)
