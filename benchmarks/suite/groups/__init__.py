"""The tuning prompts, one module a group. Model-labelled."""
