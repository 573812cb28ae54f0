"""A three-way merge of notes by record, for the merge driver and for `handoff sync`."""
