// The span grid. It takes the settings of words.libsonnet too.
local words = import 'words.libsonnet';

local defaults = words.defaults {
  cell_dim: 96,
  threshold: 0.4,
  smoothing: 0,
};

function(changes={})
  local settings = defaults + changes;
  words.config(settings) {
    model+: { type: 'span_grid', cell_dim: settings.cell_dim, threshold: settings.threshold, smoothing: settings.smoothing },
  }
