"""Attribute detectors, one for each kind of body part."""
