"""Sampling, loading and buffering of training batches."""
