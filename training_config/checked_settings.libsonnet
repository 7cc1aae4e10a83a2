// A template's defaults with a recipe's changes. A name that the defaults lack is an error.
local letter_pairs(name) = [name[at:at + 2] for at in std.range(0, std.length(name) - 2)];

// By shared pairs of letters, since an edit distance takes jsonnet many seconds.
local nearest(name, names) =
  local pairs = letter_pairs(name);
  local likeness(other) =
    std.length([pair for pair in letter_pairs(other) if std.count(pairs, pair) > 0]) / std.length(name + other);
  local better(best, next) = if next[0] > best[0] then next else best;
  std.foldl(better, [[likeness(each), each] for each in names], [-1, ''])[1];

function(defaults, changes)
  local names = std.objectFields(defaults);
  local unknown = std.setDiff(std.objectFields(changes), names);
  if unknown == [] then defaults + changes
  else error "'%s' is no setting of this template; the nearest is '%s'. The settings are: %s" % [
    unknown[0],
    nearest(unknown[0], names),
    std.join(', ', names),
  ]
