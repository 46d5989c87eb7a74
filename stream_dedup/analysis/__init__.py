"""The logic of the tools that explain, tune and study. The command line only prints it."""
