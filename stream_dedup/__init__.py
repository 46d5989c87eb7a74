"""A near-duplicate filter for streams."""
