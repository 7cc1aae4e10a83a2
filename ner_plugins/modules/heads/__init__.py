"""Networks that score cells, tags or actions."""
