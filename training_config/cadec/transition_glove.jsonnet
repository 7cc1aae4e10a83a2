// The parser on CADEC's adverse drug reactions, with GloVe and a character CNN.
local transition = import '../transition.libsonnet';

transition({ vectors: 'data/glove/glove.6B.50d.subset.txt.gz' }) + import 'corpus.libsonnet'
