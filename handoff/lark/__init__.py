"""Talking to Feishu and Lark. Nothing here knows about notes, sessions or chat commands."""
