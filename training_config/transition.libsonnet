// The stack and buffer parser. It takes the settings of words.libsonnet too.
local checked_settings = import 'checked_settings.libsonnet';
local words = import 'words.libsonnet';

local defaults = words.defaults {
  parser_dim: 96,
  history_dim: 32,
  hidden_dim: 128,
  attention: 'buffer',
};

function(changes={})
  local settings = checked_settings(defaults, changes);
  words.config(settings) {
    model+: {
      type: 'transition_ner',
      stack_dim: settings.parser_dim,
      history_dim: settings.history_dim,
      hidden_dim: settings.hidden_dim,
      attention: settings.attention,
    },
  }
