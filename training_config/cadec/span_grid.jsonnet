// The span grid on CADEC's adverse drug reactions, with GloVe and a character CNN.
local span_grid = import '../span_grid.libsonnet';

span_grid({ vectors: 'data/glove/glove.6B.50d.subset.txt.gz' }) + import 'corpus.libsonnet'
