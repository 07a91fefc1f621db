"""The networks, in torch. Each is defined once here, and exported for the backend."""
