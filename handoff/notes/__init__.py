"""The notes themselves: reading, checking, bounding, editing and merging them."""
