// The span grid on GENIA's five types, with GloVe and a character CNN.
(import '../span_grid.libsonnet')(import 'settings.libsonnet') + import 'corpus.libsonnet'
