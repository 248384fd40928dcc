# The most that may be refunded in any 24 hours, by each agent and by each tier's
# team. A sum knows nothing of units, so each currency has budgets of its own.
schema: ctrlc.policy/v1

budgets:
  tier1-agent-eur: &eur
    actions: [orders.refund]
    when: {currency_eq: EUR}
    sum: amount
    window: P1D
    subject: {agent: "tier1-*"}
    per: agent
    limit: 10000
  tier1-team-eur: {<<: *eur, subject: {agent: "tier1-*"}, per: all, limit: 15000, alert: 12000}
  tier2-agent-eur: {<<: *eur, subject: {agent: "tier2-*"}, per: agent, limit: 100000}
  tier2-team-eur: {<<: *eur, subject: {agent: "tier2-*"}, per: all, limit: 300000}
  tier3-agent-eur: {<<: *eur, subject: {agent: "tier3-*"}, per: agent, limit: 200000}
  tier3-team-eur: {<<: *eur, subject: {agent: "tier3-*"}, per: all, limit: 500000}

  tier1-agent-jpy: &jpy
    actions: [orders.refund]
    when: {currency_eq: JPY}
    sum: amount
    window: P1D
    subject: {agent: "tier1-*"}
    per: agent
    limit: 16000
  tier1-team-jpy: {<<: *jpy, subject: {agent: "tier1-*"}, per: all, limit: 24000, alert: 19000}
  tier2-agent-jpy: {<<: *jpy, subject: {agent: "tier2-*"}, per: agent, limit: 160000}
  tier2-team-jpy: {<<: *jpy, subject: {agent: "tier2-*"}, per: all, limit: 480000}
  tier3-agent-jpy: {<<: *jpy, subject: {agent: "tier3-*"}, per: agent, limit: 320000}
  tier3-team-jpy: {<<: *jpy, subject: {agent: "tier3-*"}, per: all, limit: 800000}
