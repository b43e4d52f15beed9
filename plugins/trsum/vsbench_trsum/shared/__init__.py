"""What TR-SUM and RS-SUM have in common, apart from `masking` and `windows`."""
