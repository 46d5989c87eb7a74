"""The originals as the engine holds them: records, keys and tables in RAM."""
