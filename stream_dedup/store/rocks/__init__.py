"""One RocksDB database, and what it takes to use it safely."""
