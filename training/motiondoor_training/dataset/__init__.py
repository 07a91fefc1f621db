"""Conversion of mocap libraries and captions to training triplets."""
