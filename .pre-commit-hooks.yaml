- id: toolc-check
  name: toolc check
  description: Fail on stale generated code, a missing handler or a lint error.
  entry: toolc check
  language: python
  pass_filenames: false
  always_run: true
