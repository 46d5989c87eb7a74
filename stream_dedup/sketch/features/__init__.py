"""Turns content into sets of hashes, with a module for each kind of feature."""
