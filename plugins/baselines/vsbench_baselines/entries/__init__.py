"""One entry point for each method. None of them imports torch.

A stored job counts while the modules that it imported are unchanged. So methods share a module only where an
edit to it can affect them all, and this file stays empty.
"""
