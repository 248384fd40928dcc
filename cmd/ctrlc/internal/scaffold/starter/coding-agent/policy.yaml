# What a coding agent may do with its shell, files and web. The first rule that matches decides,
# and "approve" asks you. A command runs only if each thing that it reads, writes and runs may.
schema: ctrlc.policy/v1

facts:
  workspace: {given: call, type: {type: string}} # the project's directory, which the hook gives

let:
  in_project: under(args.path, facts.workspace)
  credentials: >-
    [".ssh", ".gnupg", ".aws", ".azure", ".kube", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials",
     ".credentials.json", ".envrc", ".env", "id_rsa", "id_ecdsa", "id_ed25519"].exists(name, hasSegment(args.path, name))
    || hasSegment(args.path, ".env.*") && !args.path.matches(r"/\.env\.(example|sample|template)$")
    || args.path.matches(r"(?i)/(\.config/(gh|gcloud)/|\.docker/config\.json$|\.codex/auth\.json$|\.gemini/oauth_creds\.json$)")
  # Whoever writes these can run programs unasked, or turn this policy off.
  git_settings: >-
    hasSegment(args.path, ".git") && args.path.matches(r"(?i)/\.git/(.*/)?(hooks(/|$)|config(\.worktree)?$)")
    || args.path.matches(r"(?i)/(\.gitconfig|\.config/git/config)$")
  client_settings: >-
    args.path.matches(r"(?i)/\.(claude|codex|gemini|cursor|copilot)/(settings|hooks|config|mcp|cli|permissions|policies|rules/.*\.rules$)")
    || args.path.matches(r"(?i)/(\.github/(hooks|copilot)|etc/(claude-code|codex|gemini-cli|cursor)|\.claude\.json|\.mcp\.json)(/|$)")
  this_policy: under(args.path, joinPath(facts.workspace, "policy"))
  # The rest of these directories steers tools too. A client may keep the project itself in one.
  tool_directory: >-
    [".git", ".claude", ".codex", ".gemini", ".cursor", ".copilot", ".vscode", ".husky", ".venv", ".terraform", "node_modules"].exists(name,
      under(args.path, joinPath(facts.workspace, name)) || hasSegment(args.path, name) && !hasSegment(facts.workspace, name))
  sends: >-
    args.program in ["curl", "wget", "ssh", "scp", "sftp", "rsync", "nc"]
    || args.program == "gh" && args.effect != "read" || args.subcommand in ["push", "publish"]

# An argument is absent if it cannot be worked out before the command runs, as in `cat $f`.
# The rules with !has ask you then. Without them, such a command is refused.
actions:
  file.read:
    rules:
      - {when: '!has(args.path)', decision: approve}
      - {when: credentials, decision: deny}
      - {when: in_project, decision: allow}
      - decision: approve
  file.write:
    rules:
      - {when: '!has(args.path)', decision: approve}
      - {when: credentials, decision: deny}
      - {when: git_settings || client_settings || this_policy, decision: deny}
      - {when: in_project && !tool_directory, decision: allow}
      - decision: approve
  shell.run:
    rules:
      - {when: '!has(args.program)', decision: approve}
      - {when: 'args.program.matches(r"(?i)^ctrlc(\.exe)?$")', decision: deny}
      - {when: '!has(args.subcommand)', decision: approve}
      - {when: 'args.program == "git" && args.subcommand.startsWith("config") && args.effect != "read"', decision: deny}
      - {when: 'args.program == "printenv"', decision: approve} # the environment often holds keys
      # Add what you trust, as in: {when: 'args.program == "go" && args.subcommand == "test"', decision: allow}
      - {when: 'args.effect == "read"', decision: allow}
      - decision: approve
  web.fetch: {decision: approve}
  web.search: {decision: approve}
  tool.other:
    rules:
      - when: {name_in: [TodoWrite, TaskCreate, TaskUpdate, TaskList, update_plan, write_todos, update_todo]} # its to-do list
        decision: allow
      - decision: approve

# A page can hold instructions for the model. Once a conversation has fetched one, pushing and
# sending ask you, whatever you have allowed above.
tasks:
  session:
    ttl: P365D
    agents: ["*"]
    ceiling: {all: {actions: ["**"]}}
    events:
      read-the-web:
        after: {actions: [web.fetch, web.search]}
        review: [{actions: [shell.run], when: sends}]

# "ctrlc check" proves these for every request, so an edit that breaks one does not build.
properties:
  credentials-are-refused: {actions: [file.read, file.write], when: credentials, at_least: deny}
  settings-cannot-be-written: {actions: [file.write], when: git_settings || client_settings || this_policy, at_least: deny}
  ctrlc-cannot-be-run: {actions: [shell.run], when: {program_eq: ctrlc}, at_least: deny}
  writing-elsewhere-asks: {actions: [file.write], when: '!has(args.path) || !in_project', at_least: approve}
  sending-after-the-web-asks: {actions: [shell.run], when: sends, task: session, fired: [read-the-web], at_least: approve}
