# A coding agent reads all of /srv/app and writes in /srv/app/src. A maintainer must
# approve any other write there. It never touches .env files or .git.
schema: ctrlc.policy/v1

tools:
  - {prefix: fs, file: filesystem.json}

actions:
  fs.read_text_file: &read
    rules:
      - {when: {path_under: /srv/app}, decision: allow}
  fs.list_directory: *read
  fs.search_files: *read
  fs.read_multiple_files:
    rules:
      # Every path in the list must be inside.
      - {when: {paths_under: /srv/app}, decision: allow}

  fs.write_file: &write
    approvers: ["maintainer-*"]
    rules:
      - {when: {path_under: /srv/app/src}, decision: allow}
      - {when: {path_under: /srv/app}, decision: approve}
  fs.create_directory: *write
  fs.edit_file:
    approvers: ["maintainer-*"]
    rules:
      - {when: {path_under: /srv/app/src}, decision: allow}
      # A dry run only reads. Left out, dryRun takes the catalog's default, false.
      - {when: {path_under: /srv/app, dryRun_eq: true}, decision: allow}
      - {when: {path_under: /srv/app}, decision: approve}
  fs.move_file:
    rules:
      # A move changes both of its ends.
      - {when: {source_under: /srv/app/src, destination_under: /srv/app/src}, decision: allow}

# No rule or approval lifts these. The tools name their paths in three ways, and an
# invariant must fit every action that it selects.
invariants:
  private-path:
    actions: [fs.read_text_file, fs.list_directory, fs.search_files, fs.write_file, fs.create_directory, fs.edit_file]
    require: '![".env*", ".git"].exists(name, hasSegment(args.path, name))'
  private-path-in-list:
    actions: [fs.read_multiple_files]
    require: '![".env*", ".git"].exists(name, hasSegment(args.paths, name))'
  private-path-in-move:
    actions: [fs.move_file]
    require: '![".env*", ".git"].exists(name, hasSegment(args.source, name) || hasSegment(args.destination, name))'

properties:
  a-person-sees-writes-outside-src:
    actions: [fs.write_file, fs.create_directory]
    when: '!under(args.path, "/srv/app/src")'
    at_least: approve
