"""One function for each command. Each calls the lower packages in turn, and reads as a list of steps."""
