types:
  Sku: {type: string, pattern: '^SKU-\d{4}$', maxLength: 8}

tools:
  small:
    description: Get a forecast.
    effect: read
    parameters:
      city: {type: string, minLength: 1, maxLength: 50}
      date: {type: date}
      days: {type: integer, minimum: 1, maximum: 14}

  order:
    description: Place an order.
    effect: write
    parameters:
      customer: {type: string, maxLength: 50}
      lines:
        type: array
        maxItems: 1000
        items:
          fields:
            sku: {type: Sku}
            quantity: {type: integer, minimum: 1, maximum: 99}
            note: {type: string, maxLength: 80, optional: true}

  document:
    description: Save a document.
    effect: write
    parameters:
      title: {type: string, maxLength: 100}
      body: {type: text, maxLength: 500000}

  links:
    description: Save some links.
    effect: write
    parameters:
      links: {type: array, maxItems: 100, items: {type: text, maxLength: 200}}

  payout:
    description: Pay someone.
    effect: write
    parameters:
      amount_cents: {type: integer, minimum: 1, maximum: 1000000}
      to:
        oneOf:
          - fields:
              kind: {const: bank}
              account: {type: string, pattern: '^[A-Z]{2}[0-9A-Z]{13,32}$'}
          - fields:
              kind: {const: voucher}
              code: {type: string, maxLength: 20}
