"""Parquet, in and out. It needs the extra of that name."""
