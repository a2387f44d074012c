types:
  Airport: {type: string, pattern: '^[A-Z]{3}$', maxLength: 3, description: IATA code., examples: [AMS]}

tools:
  search_flights:
    description: Find one-way flights.
    effect: read
    parameters:
      origin: {type: Airport}
      destination: {type: Airport}
      date: {type: date}
      passengers: {type: integer, minimum: 1, maximum: 9, default: 1}
      cabin: {enum: [economy, premium_economy, business], default: economy}

  book_hotel:
    description: Book a hotel room.
    effect: write
    parameters:
      city: {type: string, minLength: 1, maxLength: 50}
      check_in: {type: date}
      check_out: {type: date}
      guests: {type: integer, minimum: 1, maximum: 8}
      breakfast: {type: boolean, default: false}
    rules:
      - {ordered: [check_in, check_out], within: P30D}
