"""The offline planner: a learned sequence model, and exact handling of quantities."""
