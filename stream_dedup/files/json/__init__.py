"""JSON whose rows do not keep to lines, and JSON output."""
