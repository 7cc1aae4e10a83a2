{
  dataset_reader+: { type: 'mentions', format: 'w2ner' },
  train_data_path: 'data/genia/w2ner/train.json',
  validation_data_path: 'data/genia/w2ner/dev.json',
}
