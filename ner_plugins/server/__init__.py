"""A model behind HTTP: documents as JSON, a page to try it, and a backend for Label Studio."""
