"""From a network's decisions to mentions and back, free of torch."""
