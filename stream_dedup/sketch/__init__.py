"""From content to hashes: features, samples and index keys. Pure, a batch at a time."""
