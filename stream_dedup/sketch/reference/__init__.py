"""The definition of the sketch, in plain Python and NumPy. Tests hold the C core identical to it.

It is slow, so only `compare` uses it, to show the tokens behind a verdict.
"""
