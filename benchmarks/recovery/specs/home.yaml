types:
  Room: {enum: [living_room, kitchen, bedroom, office]}

tools:
  set_thermostat:
    description: Set a room's temperature.
    effect: write
    parameters:
      room: {type: Room}
      celsius: {type: number, minimum: 10, maximum: 30}

  set_light:
    description: Switch a room's light.
    effect: write
    parameters:
      room: {type: Room}
      on: {type: boolean}
      brightness: {type: integer, minimum: 1, maximum: 100, optional: true, description: In percent.}
      color: {type: string, pattern: '^#[0-9a-f]{6}$', maxLength: 7, optional: true, examples: ['#1a2b3c']}
