"""Turns a leaderboard into text tables, a DataFrame, or a CSV, JSON, Markdown, LaTeX or HTML file."""
