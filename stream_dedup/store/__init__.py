"""The index on disk: state directories and RocksDB."""
