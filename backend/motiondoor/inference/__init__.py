"""Model inference: text encoding, conditioning, sampling and decoding."""
