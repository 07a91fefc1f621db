"""Motion description: pose descriptors, attribute detection and rule-based summaries."""
