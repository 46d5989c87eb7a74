"""Takes out of a text what is to be ignored, before it is read. Hashes depend on this."""
