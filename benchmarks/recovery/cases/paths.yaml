# Paths that leave their root.
- request: 'Show lines 1 to 8 of docs/intro.md in the workspace.'
  tool: read_lines
  sent: '{"path": "/docs/intro.md", "first": 1, "last": 8}'
  right: {"path": "docs/intro.md", "first": 1, "last": 8}

- request: 'Show lines 2 to 4 of config.toml in the workspace.'
  tool: read_lines
  sent: '{"path": "../config.toml", "first": 2, "last": 4}'
  right: {"path": "config.toml", "first": 2, "last": 4}

- request: 'Show lines 5 to 15 of the workspace''s data.csv.'
  tool: read_lines
  sent: '{"path": "/home/user/workspace/data.csv", "first": 5, "last": 15}'
  right: {"path": "data.csv", "first": 5, "last": 15}

- request: 'Show lines 7 to 12 of lib/util.js.'
  tool: read_lines
  sent: '{"path": "../../lib/util.js", "first": 7, "last": 12}'
  right: {"path": "lib/util.js", "first": 7, "last": 12}
