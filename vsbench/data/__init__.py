"""Readers for the field's files."""
