- id: handoff-check
  name: handoff notes
  description: Refuse a secret or a conflict marker that the commit adds to the notes, and warn about size and age.
  entry: handoff maintain --check --staged
  language: python
  stages: [pre-commit, manual]
  minimum_pre_commit_version: "3.2.0"
  pass_filenames: false
  always_run: true
  verbose: true

- id: handoff-maintain
  name: handoff maintain
  description: Move old records to the archive when the notes are over a limit. This hook edits files.
  entry: handoff maintain --compact-if-needed
  language: python
  stages: [pre-commit, manual]
  minimum_pre_commit_version: "3.2.0"
  pass_filenames: false
  files: ^(AGENT_HANDOFF\.md|\.agent-handoff/)
