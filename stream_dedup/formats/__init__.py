"""From a message's bytes to what the engine takes, and from a verdict back to bytes."""
