"""The benchmark: `python -m tests.bench`. docs/performance.md describes each row."""
