"""Model evaluation and ablation."""
