// The span grid on CRAFT, over spaCy's en_core_web_lg and the lower layers of MPNet, frozen.
local span_grid = import '../span_grid.libsonnet';

span_grid((import 'settings.libsonnet') {
  transformer: 'sentence-transformers/all-mpnet-base-v2',
  mixed_layers: [6, 8],
  encoder_size: 192,
  learning_rate: 0.003,
}) + import 'corpus.libsonnet'
