// The span grid on CRAFT's ten ontologies. It needs spaCy's en_core_web_lg.
(import '../span_grid.libsonnet')(import 'settings.libsonnet') + import 'corpus.libsonnet'
