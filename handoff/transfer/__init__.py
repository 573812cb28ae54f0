"""Giving a task to another agent, once, and recording what it answers."""
