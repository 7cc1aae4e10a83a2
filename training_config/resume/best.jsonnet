// The span grid over Chinese BERT, on Resume. It needs spaCy's zh_core_web_md.
local vectors = 'spacy:zh_core_web_md';

(import '../chinese_best.libsonnet')({ lexicon: vectors, vectors: vectors, word_dropout: 0.3, epochs: 16 }) {
  train_data_path: 'data/resume/train.char.bmes',
  validation_data_path: 'data/resume/dev.char.bmes',
}
