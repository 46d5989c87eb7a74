"""Speed, size and endurance. `python -m benchmarks --help` lists what can be run."""
