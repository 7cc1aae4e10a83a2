"""Documents, errors, files, tokens, sentences and passages."""
