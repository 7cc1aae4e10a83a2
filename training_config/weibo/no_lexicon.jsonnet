// weibo/wc_lstm without its lexicon: a plain BiLSTM-CRF over characters.
(import '../wc_lstm.libsonnet')() {
  train_data_path: 'data/weibo/train.char.bmes',
  validation_data_path: 'data/weibo/dev.char.bmes',
}
