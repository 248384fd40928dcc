# A research agent loses its outbound tools once it has read private data, and its
# write tools once it has read the web.
schema: ctrlc.policy/v1

actions:
  web.search: {decision: allow}
  web.fetch: {decision: allow}
  mail.send: {decision: allow}
  crm.read: {decision: allow}
  notes.read: {decision: allow}
  notes.write: {decision: allow}

tasks:
  research:
    ttl: PT2H
    agents: ["researcher-*"]
    ceiling:
      web: {actions: ["web.*"]}
      mail: {actions: [mail.send]}
      read: {actions: [crm.read, notes.read]}
      write: {actions: [notes.write]}
    events:
      read-private:
        after: {actions: [crm.read, notes.read]} # an earlier task may have copied the CRM into a note
        labels: [private]
        remove: [web, mail] # a query or a URL carries data out as well as mail does
      read-web:
        after: {actions: ["web.*"]}
        labels: [untrusted]
        remove: [write, mail] # a page may tell the agent what to write

# No later state allows more, so these also hold once both events have fired.
properties:
  private-data-stays-in:
    actions: ["web.*", mail.send]
    task: research
    state: read-private
    at_least: deny
  the-web-writes-nothing:
    actions: [notes.write, mail.send]
    task: research
    state: read-web
    at_least: deny
