// The most accurate tagger for EWT's universal parts of speech. It needs spaCy's en_core_web_lg.
(import 'corpus.libsonnet')(import 'best.libsonnet')
