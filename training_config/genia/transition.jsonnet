// The parser on GENIA's five types, with GloVe and a character CNN.
(import '../transition.libsonnet')(import 'settings.libsonnet') + import 'corpus.libsonnet'
