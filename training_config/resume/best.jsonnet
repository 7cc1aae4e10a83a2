// The span grid over Chinese BERT, on Resume.
(import '../chinese_best.libsonnet')({ dropout: 0.4, epochs: 12 }) {
  train_data_path: 'data/resume/train.char.bmes',
  validation_data_path: 'data/resume/dev.char.bmes',
}
