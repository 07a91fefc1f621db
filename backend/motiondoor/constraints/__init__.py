"""Constrained generation: paths, marks, key poses, loops and inpainting. Start at pipeline.py."""
