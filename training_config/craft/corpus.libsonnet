{
  train_data_path: 'data/craft/train.jsonl.gz',
  validation_data_path: 'data/craft/dev.jsonl.gz',
}
