"""The details of mentions that a model gives: their codes and their attributes."""
