"""Managed agent sessions, headless or in a terminal, behind one durable queue. Start at `manager.Sessions`."""
