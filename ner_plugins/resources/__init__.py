"""Downloads, word lists and vector files."""
