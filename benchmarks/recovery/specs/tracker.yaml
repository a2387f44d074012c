types:
  Status: {enum: [open, in_progress, closed]}
  TicketId: {type: string, pattern: '^TCK-\d{4}$', maxLength: 8}

tools:
  find_tickets:
    description: Find tickets by words in their title.
    effect: read
    parameters:
      query: {type: string, minLength: 1, maxLength: 100}
      status: {type: Status, optional: true}
      limit: {type: integer, minimum: 1, maximum: 50, default: 10}
    returns:
      tickets:
        type: array
        items:
          fields:
            ticket_id: {type: TicketId}

  update_ticket:
    description: Change a ticket. Fields that are left out stay as they are.
    effect: write
    parameters:
      ticket_id: {type: TicketId, from: 'find_tickets.tickets[].ticket_id'}
      status: {type: Status, optional: true}
      priority: {type: integer, minimum: 1, maximum: 5, optional: true, description: 1 is the most urgent.}
      labels: {type: array, items: {type: string, maxLength: 20}, uniqueItems: true, optional: true}
    rules:
      - at_least_one: [status, priority, labels]
