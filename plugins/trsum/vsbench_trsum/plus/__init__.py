"""trsum-plus, which needs no torch."""
