# A support desk refunds orders in euros and yen. Amounts are in minor units:
# 50000 is EUR 500.00, or JPY 50,000.
schema: ctrlc.policy/v1

actions:
  orders.read: {decision: allow}
  orders.refund:
    arguments:
      type: object
      required: [order, currency, amount]
      properties:
        order: {type: string, pattern: "^[A-Z0-9]+$"} # one spelling, so one effect key
        currency: {type: string}
        amount: {type: integer, minimum: 1}
    resource: "order:{currency}:{order}" # lets a grant be for one currency
    effect: "refund:{order}" # an order is refunded once
    approvers: ["finance-*"] # no lead matches, so none approves their own refund
    rules:
      - {when: {currency_eq: EUR, amount_lte: 50000}, decision: allow}
      - {when: {currency_eq: JPY, amount_lte: 80000}, decision: allow}
      - decision: approve

properties:
  only-currencies-that-have-caps:
    actions: [orders.refund]
    when: '!(args.currency in ["EUR", "JPY"])'
    at_least: deny
  finance-sees-large-refunds:
    actions: [orders.refund]
    when: args.currency == "EUR" && args.amount > 50000 || args.amount > 80000
    at_least: approve
