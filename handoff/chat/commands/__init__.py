"""The chat commands: one table, and a file of handlers for each group."""
