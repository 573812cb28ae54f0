"""Putting notes, rules, hooks and the skill into a repository."""
