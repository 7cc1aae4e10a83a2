{
  dataset_reader+: { type: 'cadec', corpus: 'data/cadec/CADEC.v2.zip', types: ['ADR'] },
  train_data_path: 'data/cadec-split/train.id',
  validation_data_path: 'data/cadec-split/dev.id',
}
