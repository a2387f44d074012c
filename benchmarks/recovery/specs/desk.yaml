tools:
  read_lines:
    description: Read part of a file in the workspace.
    effect: read
    parameters:
      path: {type: path, root: workspace}
      first: {type: integer, minimum: 1}
      last: {type: integer, minimum: 1}
    rules:
      - ordered: [first, last]

  fetch_page:
    description: Download a web page.
    effect: read
    parameters:
      url: {type: url}
      format: {enum: [text, html, markdown], default: text}
      timeout_seconds: {type: integer, minimum: 1, maximum: 60, default: 10}

  send_message:
    description: Send a chat message to a channel or to one person.
    effect: write
    parameters:
      channel: {type: string, pattern: '^[a-z0-9-]+$', maxLength: 30, optional: true, examples: [general]}
      user: {type: email, optional: true}
      text: {type: text, minLength: 1, maxLength: 500}
    rules:
      - exactly_one: [channel, user]
