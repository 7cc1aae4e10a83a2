"""The taggers for parts of speech and supertags: reader, network, model and predictor."""
