// The most accurate tagger for PMB's supertags. It needs spaCy's en_core_web_lg.
(import 'corpus.libsonnet')(import 'best.libsonnet')
