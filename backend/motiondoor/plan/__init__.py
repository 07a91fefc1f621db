"""Plans of atomic motions, and the planners that write them."""
