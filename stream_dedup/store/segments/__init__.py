"""The sealed files: runs of records, and segments of postings."""
