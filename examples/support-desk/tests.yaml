schema: ctrlc.test/v1

cases:
  - name: tier 1 refunds small amounts
    context: {principal: {agent: tier1-a}, charges_budgets: true}
    calls:
      - request: {action: orders.read}
        expect: {decision: allow, charges: []}
      - request: {action: orders.refund, arguments: {order: A1, currency: EUR, amount: 5000}}
        expect: {decision: allow, charges: [tier1-agent-eur, tier1-team-eur]}
      - request: {action: orders.refund, arguments: {order: A1, currency: EUR, amount: 5001}}
        expect: {decision: deny, reason: authority_constraint, grant: tier1-eur}
      - request: {action: orders.refund, arguments: {order: A1, currency: JPY, amount: 8000}}
        expect: {decision: allow, charges: [tier1-agent-jpy, tier1-team-jpy]}
      - request: {action: orders.refund, arguments: {order: A1, currency: JPY, amount: 8001}}
        expect: {decision: deny, reason: authority_constraint, grant: tier1-jpy}

  - name: tier 2 refunds all that needs no approval
    context: {principal: {agent: tier2-a}, charges_budgets: true}
    calls:
      - request: {action: orders.refund, arguments: {order: A1, currency: EUR, amount: 50000}}
        expect: {decision: allow, charges: [tier2-agent-eur, tier2-team-eur]}
      - request: {action: orders.refund, arguments: {order: A1, currency: EUR, amount: 50001}}
        expect: {decision: deny, reason: authority_constraint, grant: tier2-eur}
      - request: {action: orders.refund, arguments: {order: A1, currency: JPY, amount: 80000}}
        expect: {decision: allow, charges: [tier2-agent-jpy, tier2-team-jpy]}
      - request: {action: orders.refund, arguments: {order: A1, currency: JPY, amount: 80001}}
        expect: {decision: deny, reason: authority_constraint, grant: tier2-jpy}

  - name: tier 3 refunds more if finance agrees
    context: &tier3 {principal: {agent: tier3-a, user: lead-a}, charges_budgets: true}
    calls:
      - request: {action: orders.refund, arguments: {order: A1, currency: EUR, amount: 200000}}
        expect: {decision: approve, charges: [tier3-agent-eur, tier3-team-eur]}
      - request: {action: orders.refund, arguments: {order: A1, currency: EUR, amount: 200001}}
        expect: {decision: deny, reason: authority_constraint, grant: tier3-eur}
      - request: {action: orders.refund, arguments: {order: A1, currency: JPY, amount: 320000}}
        expect: {decision: approve, charges: [tier3-agent-jpy, tier3-team-jpy]}
      - request: {action: orders.refund, arguments: {order: A1, currency: JPY, amount: 320001}}
        expect: {decision: deny, reason: authority_constraint, grant: tier3-jpy}

  - name: no spelling or sign gets round a cap
    context: *tier3
    calls:
      - request: {action: orders.refund, arguments: {order: A1, currency: USD, amount: 1}}
        expect: {decision: deny, reason: no_authority}
      - request: {action: orders.refund, arguments: {order: A1, currency: eur, amount: 1}}
        expect: {decision: deny, reason: no_authority}
      - request: {action: orders.refund, arguments: {order: A1, currency: EUR, amount: -1}}
        expect: {decision: deny, reason: invalid_arguments}

  - name: tier 3 does nothing without a lead
    context: {principal: {agent: tier3-a, user: finance-a}, charges_budgets: true}
    request: {action: orders.refund, arguments: {order: A1, currency: EUR, amount: 1}}
    expect: {decision: deny, reason: no_authority}

  - name: a stand-in has only what was handed to it
    context:
      principal: {agent: night-shift, user: lead-a}
      charges_budgets: true
      delegations:
        - id: dlg_night
          parent: tier3-eur
          grant:
            subject: {agent: night-shift, user: lead-a}
            actions: [orders.refund]
            resources: ["order:EUR:*"]
            constraints: {currency_eq: EUR, amount_lte: 30000}
            expires_at: 2098-01-01T00:00:00Z
    calls:
      - request: {action: orders.refund, arguments: {order: A1, currency: EUR, amount: 30000}}
        expect: {decision: allow, grant: dlg_night}
      - request: {action: orders.refund, arguments: {order: A1, currency: EUR, amount: 30001}}
        expect: {decision: deny, reason: authority_constraint}
      - request: {action: orders.refund, arguments: {order: A1, currency: JPY, amount: 1}}
        expect: {decision: deny, reason: no_authority}
