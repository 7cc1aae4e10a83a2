// The baseline on the inputs of best.jsonnet.
(import 'corpus.libsonnet')((import 'best.libsonnet') + { simple_tagger: true })
