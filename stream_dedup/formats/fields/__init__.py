"""Takes a message's text, id, time, links and the rest out of its members."""
