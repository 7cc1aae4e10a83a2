// A plain BiLSTM-CRF over characters on Weibo, with no lexicon and no vectors.
(import '../wc_lstm.libsonnet')() {
  train_data_path: 'data/weibo/train.char.bmes',
  validation_data_path: 'data/weibo/dev.char.bmes',
}
