"""The one background process: it holds the sessions, the Lark connection and the outbox."""
