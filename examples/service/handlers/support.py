from database import Order
from generated.support import GetReceipt, ListOrders, Refund, implements
from sqlalchemy import select, update

from generated import File, Gate, Problem, ToolError


async def _own_order(order_id: str, gate: Gate) -> Order:
    """`from` shows that the ID was not made up. Whose order it is has to be checked here."""
    order = await gate.context.db.get(Order, order_id)
    if order is None or order.customer != gate.context.customer:
        raise ToolError(f"The customer has no order {order_id}.")
    return order


@implements.list_orders
async def list_orders(args: ListOrders, gate: Gate) -> dict[str, list[Order]]:
    query = select(Order).where(Order.customer == gate.context.customer)
    # Only the fields under `returns` are read, so the card token stays here.
    return {"orders": list(await gate.context.db.scalars(query))}


@implements.get_receipt
async def get_receipt(args: GetReceipt, gate: Gate) -> list[str | File]:
    order = await _own_order(args.order_id, gate)
    receipt = f"{order.id}: {order.total} EUR".encode()
    return [f"The receipt of {order.id}.", File(receipt, "text/plain", "receipt.txt")]


@implements.refund_covered
async def refund_covered(args: Refund, gate: Gate) -> Problem | None:
    order = await _own_order(args.order_id, gate)
    left = order.total - order.refunded
    if args.amount <= left:
        return None
    return Problem(
        path="amount",
        received=args.amount,
        expected=f"at most the {left} that is left",
        next_step="Tell the customer how much can be paid back.",
    )


@implements.refund
async def refund(args: Refund, gate: Gate) -> dict[str, Order]:
    db, order = gate.context.db, await _own_order(args.order_id, gate)
    gate.progress(0, 1, "Paying back")
    # Another conversation may have been paid since the check.
    after = Order.refunded_cents + int(args.amount * 100)
    covered = update(Order).where(Order.id == order.id, after <= Order.total_cents)
    if not await db.scalar(covered.values(refunded_cents=after).returning(Order.id)):
        raise ToolError("That much is no longer left of the order.")
    await db.commit()
    await db.refresh(order)
    return {"order": order}
