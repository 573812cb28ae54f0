interface:
  display_name: "Handoff"
  short_description: "Recover, record and hand over a project's state"
  default_prompt: "Use $handoff to recover this project's state and continue with its next action."
