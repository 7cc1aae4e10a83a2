"""Scores, and checks of annotated data."""
