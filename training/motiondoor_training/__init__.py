"""Datasets, networks and training for Motion Door."""
