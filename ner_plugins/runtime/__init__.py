"""The pipeline from documents to mentions, and reading and running `model.ner`."""
