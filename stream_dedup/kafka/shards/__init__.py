"""`--shards`: a head decides, and asks the shards for the originals that it has let go."""
