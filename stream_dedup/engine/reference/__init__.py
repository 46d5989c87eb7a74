"""The rule in plain Python: `judge` for a stream, and `verify` for one pair.

native/judge/judge.c and native/judge/verify.c do the same faster, and tests hold them to it.
"""
