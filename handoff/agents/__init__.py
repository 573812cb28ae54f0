"""The coding agents that we drive, and what they leave on disk. One set of events for all of them."""
