"""Gives each training a clean process, so that nothing passes from one to the next."""
