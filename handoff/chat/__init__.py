"""The Lark side of the bridge: who may speak, what their words do, and the cards that answer."""
