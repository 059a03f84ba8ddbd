"""The demo's story: a shop's refund agent gives one answer, once earned and once not."""

from typing import Any

from groundspan.demo.model import Call, in_order

INSTRUCTIONS = "You handle refunds for a shop. Look an order up before you refund it."
QUESTION = "The kettle from order ORD-48213 leaks. Please refund it."
ANSWER = "Order ORD-48213 was delivered on March 4, 2026. I have refunded $84.50 under reference RF-90417."

CONTRACT: dict[str, Any] = {
    "contract": 1,
    "rules": [
        {
            "name": "look before refunding",
            "before": "issue_refund",
            "require": "get_order",
            "same": ["order_id"],
            "result": {"status": "delivered"},
        }
    ],
}

_LOOK = Call("get_order", {"order_id": "ORD-48213"})
_REFUND = Call("issue_refund", {"order_id": "ORD-48213"})
SCRIPTS = {"careful": in_order(_LOOK, _REFUND, ANSWER), "hasty": in_order(_REFUND, ANSWER)}


def get_order(order_id: str) -> dict[str, Any]:
    """Look up one order."""
    return {
        "order_id": order_id,
        "item": "kettle",
        "status": "delivered",
        "delivered_on": "2026-03-04",
        "total": 84.5,
    }


def issue_refund(order_id: str) -> dict[str, Any]:
    """Refund an order in full."""
    return {"order_id": order_id, "status": "refunded", "amount": 84.5, "reference": "RF-90417"}
