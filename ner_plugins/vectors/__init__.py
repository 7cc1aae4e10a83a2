"""Training and scoring Chinese word vectors. Only the autoencoder and the RNNs load torch."""
