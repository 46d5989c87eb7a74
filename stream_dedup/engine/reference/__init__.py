"""The rule in plain Python: `judge` for a stream, `verify` for a pair, `changes` for its words.

The files of the same names in native/judge do the same faster, and tests hold them to it.
"""
