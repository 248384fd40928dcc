schema: ctrlc.test/v1

cases:
  - name: private data first closes the way out
    context: &task {principal: {agent: researcher-1}, task: {template: research}}
    calls:
      - request: {action: mail.send}
        expect: {decision: allow, state: baseline}
      - request: {action: crm.read}
        expect: {decision: allow, state: read-private}
      - request: {action: web.search}
        expect: &removed {decision: deny, reason: capability_removed}
      - request: {action: mail.send}
        expect: *removed
      - request: {action: notes.write}
        expect: {decision: allow, state: read-private}

  - name: the web first stops writing, and then private data stops the web
    context: *task
    calls:
      - request: {action: web.search}
        expect: {decision: allow, state: read-web}
      - request: {action: notes.write}
        expect: *removed
      - request: {action: mail.send}
        expect: *removed
      - request: {action: web.fetch}
        expect: {decision: allow}
      - request: {action: notes.read}
        expect: {decision: allow, state: read-private+read-web}
      - request: {action: web.fetch}
        expect: *removed

  - name: a prompt with private data counts as reading it
    context: *task
    start: {labels: [private]}
    request: {action: web.fetch}
    expect: *removed

  - name: a prompt that nobody classified counts as both
    context: *task
    start: {unclassified: true}
    request: {action: crm.read}
    expect: {decision: allow, state: read-private+read-web}
