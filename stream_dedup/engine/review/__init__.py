"""What the index can tell a person about a message: its verdict, and the words behind it."""
