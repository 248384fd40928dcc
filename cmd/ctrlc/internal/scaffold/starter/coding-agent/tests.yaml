# Cases for "ctrlc test". To see the requests that a command makes, run: ctrlc explain --shell 'COMMAND'
schema: ctrlc.test/v1

cases:
  - name: reading and editing in the project go unprompted
    context: &session {principal: {agent: claude-code}, task: {template: session}, facts: {workspace: /project}}
    calls:
      - {request: {action: file.read, arguments: {path: /project/.env.example}}, expect: &allow {decision: allow}}
      - {request: {action: file.write, arguments: {path: /project/src/policy/config.go}}, expect: *allow}
      - {request: {action: shell.run, arguments: {program: git, subcommand: status, effect: read}}, expect: *allow}
      - {request: {action: tool.other, arguments: {name: TodoWrite}}, expect: *allow}

  - name: credentials are refused
    context: *session
    calls:
      - {request: {action: file.read, arguments: {path: /project/.env}}, expect: &secret {decision: deny, reason: "rule[1]"}}
      - {request: {action: file.read, arguments: {path: /home/me/.aws/credentials}}, expect: *secret}
      - {request: {action: file.write, arguments: {path: /project/.env.local}}, expect: *secret}

  - name: the agent cannot loosen its own limits
    context: *session
    calls:
      - {request: {action: file.write, arguments: {path: /project/.git/hooks/pre-commit}}, expect: &setting {decision: deny, reason: "rule[2]"}}
      - {request: {action: file.write, arguments: {path: /project/.claude/settings.local.json}}, expect: *setting}
      - {request: {action: file.write, arguments: {path: /project/policy/policy.yaml}}, expect: *setting}
      - {request: {action: shell.run, arguments: {program: ctrlc}}, expect: {decision: deny, reason: "rule[1]"}}
      - request: {action: shell.run, arguments: {program: git, subcommand: config, effect: change}}
        expect: {decision: deny, reason: "rule[3]"}

  - name: what cannot be worked out asks
    context: *session
    calls:
      - {request: {action: file.read}, expect: &ask {decision: approve}}
      - {request: {action: file.write}, expect: *ask}
      - {request: {action: shell.run, arguments: {effect: unknown}}, expect: *ask}
      - {request: {action: shell.run, arguments: {program: git, effect: unknown}}, expect: *ask}

  - name: all else asks
    context: *session
    calls:
      - {request: {action: file.read, arguments: {path: /etc/hosts}}, expect: *ask}
      - {request: {action: file.write, arguments: {path: /project/.claude/skills/deploy/SKILL.md}}, expect: *ask}
      - {request: {action: shell.run, arguments: {program: git, subcommand: push, effect: change}}, expect: *ask}
      - {request: {action: shell.run, arguments: {program: printenv, subcommand: "", args: [], effect: read}}, expect: *ask}
      - {request: {action: tool.other, arguments: {name: mcp__mail__send}}, expect: *ask}
      - {request: {action: web.search, arguments: {query: go generics}}, expect: *ask}

  - name: after a web page, a command that was allowed to use the network asks
    context: *session
    calls:
      - {request: &curl {action: shell.run, arguments: {program: curl, subcommand: "", effect: read}}, expect: *allow}
      - {request: {action: web.fetch, arguments: {url: "https://example.com/"}}, expect: *ask}
      - {request: *curl, expect: {decision: approve, reason: review_required, event: read-the-web}}
