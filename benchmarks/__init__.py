"""Side-by-side timings. Run each from the repository root, as in `python -m benchmarks.trsum`."""
