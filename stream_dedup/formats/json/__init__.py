"""Reads and extends JSON documents, within bounds of memory and with their bytes kept."""
