# The most that each tier may refund at once. A limit means something in only one
# currency, so each tier has a grant for each.
schema: ctrlc.policy/v1

authority:
  max_delegation_depth: 1 # a stand-in cannot hand it on again
  grants:
    - {id: lookups, subject: {agent: "tier*"}, actions: [orders.read]}

    - &eur
      id: tier1-eur
      subject: {agent: "tier1-*"}
      actions: [orders.refund]
      resources: ["order:EUR:*"]
      constraints: {currency_eq: EUR, amount_lte: 5000}
    - &jpy
      id: tier1-jpy
      subject: {agent: "tier1-*"}
      actions: [orders.refund]
      resources: ["order:JPY:*"]
      constraints: {currency_eq: JPY, amount_lte: 8000}

    - {<<: *eur, id: tier2-eur, subject: {agent: "tier2-*"}, constraints: {currency_eq: EUR, amount_lte: 50000}}
    - {<<: *jpy, id: tier2-jpy, subject: {agent: "tier2-*"}, constraints: {currency_eq: JPY, amount_lte: 80000}}

    # Tier 3 acts only for a lead, and may hand part of its grant to a stand-in.
    - <<: *eur
      id: tier3-eur
      subject: {agent: "tier3-*", user: "lead-*"}
      constraints: {currency_eq: EUR, amount_lte: 200000}
      delegable: true
      expires_at: 2099-01-01T00:00:00Z
    - <<: *jpy
      id: tier3-jpy
      subject: {agent: "tier3-*", user: "lead-*"}
      constraints: {currency_eq: JPY, amount_lte: 320000}
      delegable: true
      expires_at: 2099-01-01T00:00:00Z
