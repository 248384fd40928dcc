# Cases for "ctrlc test". They are no part of the bundle.
schema: ctrlc.test/v1

cases:
  - name: support reads an order
    context: &support {principal: {agent: support-1}}
    request: {action: orders.read}
    expect: {decision: allow, grant: support}

  - name: a small refund goes through
    context: *support
    request: {action: orders.refund, arguments: {order_id: A-17, amount: 5000}}
    expect: {decision: allow}

  - name: a larger refund needs a human
    context: *support
    request: {action: orders.refund, arguments: {order_id: A-17, amount: 5001}}
    expect: {decision: approve}

  - name: nobody can approve a huge refund
    context: *support
    request: {action: orders.refund, arguments: {order_id: A-17, amount: 100001}}
    expect: {decision: deny}

  - name: other agents get nothing
    context: {principal: {agent: marketing-1}}
    request: {action: orders.read}
    expect: {decision: deny, reason: no_authority}
