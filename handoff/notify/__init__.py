"""Posting the handoff state to Lark: from the spool, through the outbox, to a card."""
