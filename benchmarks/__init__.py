"""Speed, as ratios to baselines timed in the same run: `python -m benchmarks [NAME ...]`."""
