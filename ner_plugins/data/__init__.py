"""From passages to tensors: the field that readers fill, and indexers that take whole batches."""
