// The baseline on the inputs of best.jsonnet.
(import 'corpus.libsonnet')((import '../tagger_methods.libsonnet').simple_tagger_large { epochs: 8 })
