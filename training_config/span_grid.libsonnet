// The span grid. It takes the settings of words.libsonnet too.
local checked_settings = import 'checked_settings.libsonnet';
local words = import 'words.libsonnet';

local defaults = words.defaults {
  encoder_size: 128,
  cell_dim: 96,
  max_width: 64,
  span_sums: false,
  token_dropout: 0,
  threshold: 0.4,
  shared_parts: true,
  pool_repeats: false,  // for long documents, in which a phrase mostly keeps its label
  part_threshold: 0.15,  // for discontinuous mentions; null for the same as the others
};

function(changes={})
  local settings = checked_settings(defaults, changes);
  words.config(settings) {
    model+: {
      type: 'span_grid',
      cell_dim: settings.cell_dim,
      max_width: settings.max_width,
      // Windows overlap by an eighth, which the widest mention must fit in.
      [if settings.max_width > 64 then 'window']: 8 * settings.max_width,
      span_sums: settings.span_sums,
      token_dropout: settings.token_dropout,
      shared_parts: settings.shared_parts,
      pool_repeats: settings.pool_repeats,
      threshold: settings.threshold,
      [if settings.part_threshold != null then 'part_threshold']: settings.part_threshold,
    },
    trainer+: { moving_average: { type: 'exponential', decay: 0.997 } },
  }
