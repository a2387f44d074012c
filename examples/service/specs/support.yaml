context:
  customer: {type: string, description: Whose conversation this is.}
  db: {python: "sqlalchemy.ext.asyncio:AsyncSession"}

types:
  OrderId: {type: string, pattern: '^ORD-[0-9]{1,8}$', maxLength: 12}
  OrderSummary:
    fields:
      id: OrderId
      total: decimal
      refunded: decimal

tools:
  list_orders:
    description: List the customer's orders.
    effect: read
    timeout: PT5S
    max_result_chars: 2000
    returns:
      orders: {type: array, items: OrderSummary}

  get_receipt:
    description: Fetch the receipt of one order.
    effect: read
    parameters:
      order_id:
        type: OrderId
        description: The order.
        from: [user, 'list_orders.orders[].id']

  refund:
    description: Pay part of an order back.
    effect: irreversible
    tags: [billing]
    timeout: PT20S
    max_calls: 3
    parameters:
      order_id:
        type: OrderId
        description: The order.
        from: [user, 'list_orders.orders[].id']
      amount:
        type: decimal
        description: In euros.
        exclusiveMinimum: 0
        maximum: 10000
        multipleOf: 0.01
    checks:
      covered: The amount must not be more than is left of the order.
    returns:
      order: OrderSummary
