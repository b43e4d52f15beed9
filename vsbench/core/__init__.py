"""What every task shares: the plugin registry, protocols, settings, selection rules and saved models."""
