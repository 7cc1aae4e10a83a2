"""Registered parts for AllenNLP's trainer."""
