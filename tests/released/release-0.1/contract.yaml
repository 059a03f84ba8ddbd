contract: 1
reviewed: true
tools:
  get_order: {subsystem: orders}
  issue_refund: {subsystem: payments, generated: [idempotency_key]}
roles:
  support: {agents: ["*"], subsystems: [orders, payments]}
rules:
  - name: look before refunding
    before: issue_refund
    require: get_order
    same: [order_id]
    result: {status: delivered}
known_values: [help.example.com]
ignore:
  - {check: invented_value, pattern: "help\\.example\\.com", reason: our own help site}
