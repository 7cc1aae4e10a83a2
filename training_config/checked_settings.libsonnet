// A template's defaults with a recipe's changes. A name that the defaults lack is an error.
local edit_distance(a, b) =
  local next_row(above, letter) = std.foldl(
    function(row, j) row + [std.foldl(std.min, [row[j] + 1, above[j + 1] + 1], above[j] + if letter == b[j] then 0 else 1)],
    std.range(0, std.length(b) - 1),
    [above[0] + 1]
  );
  std.foldl(next_row, std.stringChars(a), std.range(0, std.length(b)))[std.length(b)];

local nearest(name, names) =
  local distances = { [each]: edit_distance(name, each) for each in names };
  // "num_epochs" is many edits from "epochs", so short of a typo, a shared part counts for more.
  local related = [each for each in names if std.findSubstr(name, each) + std.findSubstr(each, name) != []];
  local by_distance(candidates) = std.sort(candidates, function(each) distances[each])[0];
  if distances[by_distance(names)] <= 2 || related == [] then by_distance(names) else by_distance(related);

function(defaults, changes)
  local names = std.objectFields(defaults);
  local unknown = std.setDiff(std.objectFields(changes), names);
  if unknown == [] then defaults + changes
  else error "'%s' is no setting of this template; the nearest is '%s'. The settings are: %s" % [
    unknown[0],
    nearest(unknown[0], names),
    std.join(', ', names),
  ]
