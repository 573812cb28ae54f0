"""Checks of a repository and of the user's set-up. They change nothing and call no model."""
