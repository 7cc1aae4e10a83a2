// WC-LSTM on Weibo, with jieba's dictionary for a lexicon.
local wc_lstm = import '../wc_lstm.libsonnet';

wc_lstm({ lexicon: 'data/jieba/dict.txt' }) {
  train_data_path: 'data/weibo/train.char.bmes',
  validation_data_path: 'data/weibo/dev.char.bmes',
}
