"""What users can set, and how flags, variables and files combine."""
