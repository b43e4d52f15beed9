"""Finds and reads summarization datasets: their features, labels and folds."""
