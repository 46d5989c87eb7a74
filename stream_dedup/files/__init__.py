"""Reads files and pipes, and writes their rows again with verdicts."""
