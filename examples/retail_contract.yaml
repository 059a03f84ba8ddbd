# yaml-language-server: $schema=../docs/schemas/contract-1.json
# The support policy of tau-bench's retail shop: who is calling, what state the order is in, and a yes.
contract: 1

rules:
  - name: identify the customer first
    before: [get_user_details, get_order_details, "cancel_*", "modify_*", "return_*", "exchange_*"]
    require: [find_user_id_by_email, find_user_id_by_name_zip]

  - name: change only pending orders
    before: [cancel_pending_order, "modify_pending_order_*"]
    require: get_order_details
    same: order_id
    result: {status: pending}

  - name: take back only delivered orders
    before: [return_delivered_order_items, exchange_delivered_order_items]
    require: get_order_details
    same: order_id
    result: {status: delivered, items.*.item_id: {contains: $item_ids}}

  - name: get a yes before any change
    before: ["cancel_*", "modify_*", "return_*", "exchange_*"]
    confirm:
      reply: '\b(yes|yeah|yep|sure|ok|okay|fine|confirm\w*|correct|proceed|continue|sounds good|go (ahead|with)|do (it|that))\b'

limits:
  - name: one customer a conversation
    tools: [get_user_details, modify_user_address]
    distinct: user_id
    count: successes
    at_most: 1

  - name: swap an order's items once
    tools: [modify_pending_order_items, exchange_delivered_order_items]
    per: order_id
    count: successes
    at_most: 1
