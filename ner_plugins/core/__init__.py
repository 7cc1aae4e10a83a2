"""Documents, tokens, scores and the transition system. Nothing here imports torch."""
