"""Adaptation of motion from a flat floor to uneven ground."""
