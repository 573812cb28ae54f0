"""What runs inside an agent or git hook. Imports here are paid for on every prompt and commit."""
