"""The state directory: what in it is ours, and what to do when its disk is full."""
