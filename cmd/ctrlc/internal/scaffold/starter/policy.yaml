# What agents may do. Anything that is not listed here is denied.
schema: ctrlc.policy/v1

# How much autonomy each action has, the same for every agent.
actions:
  orders.read:
    decision: allow

  orders.refund:
    arguments: # a JSON Schema; conditions and requests are checked against it
      type: object
      required: [order_id, amount]
      properties:
        order_id: {type: string}
        amount: {type: integer}
    resource: "order:{order_id}"
    rules: # the first that matches decides; amounts are in cents
      - when: {amount_gte: 1, amount_lte: 5000}
        decision: allow
      - when: {amount_gte: 1, amount_lte: 100000}
        decision: approve # a human decides
      - decision: deny

# Who may propose what. An agent without a grant can do nothing.
authority:
  grants:
    - id: support
      subject: {agent: "support-*"}
      actions: ["orders.*"]
