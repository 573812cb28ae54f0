"""Sessions whose agent runs in our own tmux server, shared between the keyboard and the queue."""
