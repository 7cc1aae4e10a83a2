// The span grid over Chinese BERT, on Weibo.
(import '../chinese_best.libsonnet')() {
  train_data_path: 'data/weibo/train.char.bmes',
  validation_data_path: 'data/weibo/dev.char.bmes',
}
