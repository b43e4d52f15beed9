"""The types that methods and tasks are written against. Plugins import them from `vsbench` itself."""
