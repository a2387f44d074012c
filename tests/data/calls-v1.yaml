# The specs that calls-v1.jsonl was written under.
tools:
  weather:
    description: Get a forecast.
    effect: read
    parameters:
      city: {type: string, maxLength: 50}
      days: {type: integer, minimum: 1, maximum: 14, optional: true}
      unit: {enum: [celsius, fahrenheit], default: celsius}
  read_file:
    description: Read a file.
    effect: read
    parameters:
      path: {type: path, root: workspace}
  pay:
    description: Pay by card.
    effect: irreversible
    parameters:
      cents: {type: integer, minimum: 1, maximum: 10000}
      card: {type: string, pattern: '^\d{16}$', sensitive: true}
