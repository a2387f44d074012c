import datetime as dt
import sqlite3
from collections import Counter

import msgspec

from generated import Gate, Problem, Refusal
from generated.shop import (
    ListOrders,
    ListOrdersResult,
    Order,
    PlaceOrder,
    PlaceOrderResult,
    RefundOrder,
    RefundOrderResult,
    SearchProducts,
    SearchProductsResult,
    SearchProductsResultProductsItem,
    implements,
)

from .database import transaction

_ORDER = "order_id, placed_on, status, total_cents"


def _order(row: sqlite3.Row) -> Order:
    return msgspec.convert(dict(row), Order)


@implements.search_products
def search_products(args: SearchProducts, gate: Gate) -> SearchProductsResult:
    with transaction() as db:
        rows = db.execute(
            "SELECT product_id, name, price_cents, in_stock FROM products"
            " WHERE tenant_id = ? AND instr(lower(name), lower(?)) ORDER BY 1 LIMIT ?",
            (gate.context.tenant_id, args.query, args.limit),
        )
        products = [SearchProductsResultProductsItem(**row) for row in rows]
    return SearchProductsResult(products=products)


@implements.place_order_in_stock
def place_order_in_stock(args: PlaceOrder, gate: Gate) -> Problem | None:
    wanted: Counter[str] = Counter()
    with transaction() as db:
        for index, line in enumerate(args.lines):
            wanted[line.product_id] += line.quantity
            (stock,) = db.execute(
                "SELECT total(in_stock) FROM products WHERE tenant_id = ? AND product_id = ?",
                (gate.context.tenant_id, line.product_id),
            ).fetchone()
            if wanted[line.product_id] > stock:
                return Problem(
                    path=f"lines[{index}].quantity",
                    received=line.quantity,
                    expected=f"at most the {stock:.0f} of {line.product_id} in stock",
                    next_step="Ask the user whether a smaller order will do.",
                )
    return None


@implements.place_order
def place_order(args: PlaceOrder, gate: Gate) -> PlaceOrderResult:
    tenant, total = gate.context.tenant_id, 0
    with transaction() as db:
        for line in args.lines:
            (price,) = db.execute(
                "UPDATE products SET in_stock = in_stock - ?"
                " WHERE tenant_id = ? AND product_id = ? RETURNING price_cents",
                (line.quantity, tenant, line.product_id),
            ).fetchone()
            total += price * line.quantity
        today = dt.datetime.now(dt.UTC).date()
        row = db.execute(
            "INSERT INTO orders (tenant_id, placed_on, total_cents, note)"
            f" VALUES (?, ?, ?, ?) RETURNING {_ORDER}",
            (tenant, today.isoformat(), total, args.note or None),
        ).fetchone()
    return PlaceOrderResult(order=_order(row))


@implements.list_orders
def list_orders(args: ListOrders, gate: Gate) -> ListOrdersResult:
    with transaction() as db:
        rows = db.execute(
            f"SELECT {_ORDER} FROM orders WHERE tenant_id = ? AND placed_on BETWEEN ? AND ?",
            (gate.context.tenant_id, args.start.isoformat(), args.end.isoformat()),
        )
        return ListOrdersResult(orders=[_order(row) for row in rows])


@implements.refund_order
def refund_order(args: RefundOrder, gate: Gate) -> RefundOrderResult:
    with transaction() as db:
        # The approval's id makes a second run of the same approval harmless.
        row = db.execute(
            "UPDATE orders SET status = 'refunded', refund_key = ?1, refund_iban = ?2"
            " WHERE tenant_id = ?3 AND order_id = ?4 AND coalesce(refund_key, ?1) = ?1"
            f" RETURNING {_ORDER}",
            (gate.approval_id, args.iban, gate.context.tenant_id, args.order_id),
        ).fetchone()
    if row is None:
        raise Refusal(
            Problem(
                path="order_id",
                received=args.order_id,
                expected="an order that has not been refunded yet",
                next_step="Call list_orders to see each order's status.",
            )
        )
    return RefundOrderResult(order=_order(row))
