tools:
  create_invoice:
    description: Draft an invoice.
    effect: write
    parameters:
      customer: {type: string, minLength: 1, maxLength: 60}
      currency: {enum: [EUR, USD, GBP]}
      lines:
        type: array
        minItems: 1
        items:
          fields:
            item: {type: string, minLength: 1}
            quantity: {type: integer, minimum: 1}

  send_payment:
    description: Pay someone.
    effect: write
    parameters:
      amount_cents: {type: integer, minimum: 1, maximum: 1000000}
      to:
        oneOf:
          - fields:
              kind: {const: bank}
              iban: {type: string, pattern: '^[A-Z]{2}[0-9A-Z]{13,32}$', maxLength: 34, sensitive: true}
          - fields:
              kind: {const: wallet}
              email: {type: email}
