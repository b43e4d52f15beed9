"""Files, hashes, arrays and errors. Nothing here knows what a method or a benchmark is."""
