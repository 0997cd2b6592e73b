# What `starter help STEP` and docs/reference/steps.md say. Run `make docs` after an edit.
# The compiler decides which keys there are and which are required, and each must be described here.
plan:
  starter: The format, which is `1`.
  steps: The list of steps.
  description: Text for people.
  parameters: The plan's inputs, by name.
  estate: The name under which runs exclude each other and share secrets. It may use `params`. The default is the project's folder.
  return: The plan's result.

parameter:
  type: A Puppet type, such as `String` or `Integer[1]`.
  default: The value if none is given. It cannot hold an expression.
  description: Text for people.
  sensitive: "`true` makes the value a secret, as does `Sensitive[…]` in the type."

shared:
  name: Up to 100 letters, digits, `_` and `-`, unique among its siblings.
  description: Text for people.
  needs: The steps to wait for. The default is the step above, and `[]` starts at once.
  when: An expression. The step is skipped unless it is true, host by host if it uses `target`.
  for_each: Repeats the step for each `item` of a list, or each `{key, value}` of a map. Items run in parallel, or in turn if the step has `batch`.
  always: "`true` runs the step even after a failure or a cancel."
  catch_errors: "`true` lets the run go on if the step fails."
  sensitive: "`true` treats the step's output as a secret."
  targets: The hosts, as groups, names, globs, addresses or `localhost`. Select a host that a plugin or lookup finds by its group or a glob.
  run_as: The user to run as, through sudo.
  batch: How many hosts to take at a time, as a number or a percentage. The default is all.
  max_failures: How many hosts may fail before the step does, as a number or a percentage. The default is 0.
  on_change: Runs the step only on the hosts that one of these earlier steps has changed.
  run_on: Runs the step once for each target, but on this one host.
  unless: A command that changes nothing. If it exits 0, the host is skipped. It gets the step's `env_vars`, and may also run before its turn.
  read_only: "`true` says that the step changes nothing, so it is safe to repeat and runs in a check."
  idempotent: "`true` says that the step is safe to repeat when its outcome is unknown or its input has changed."
  success: An expression over `result` that says whether the step succeeded, such as `result.exit_code in [0, 2]`.
  changed: An expression over `result` that says whether the step changed the host.
  retry: A number of attempts for each host, or a map of `attempts`, `delay`, `backoff` and `when`.
  timeout: A duration, such as `90s`, `1h30m` or `7d`.
  lock: A name. Work that takes the same lock runs one at a time.
  undoes: An earlier sibling that this step reverses, such as a drain. A resume repeats that step before any unfinished work between the two.
  redo_with: Earlier steps. A resume that repeats one of them repeats this step too.
  redo_on_resume: "`true` has every resume repeat the step, as for a health check whose answer goes stale."

retry:
  attempts: How many attempts, counting the first. The default is 3.
  delay: The wait between them. The default is `5s`.
  backoff: What each wait is multiplied by. The default is 1.
  when: An expression over `result`. Only failures for which it is true are retried.

steps:
  apply:
    does: Applies a Puppet file, a folder of them, or code written in place, with no Puppet server.
    example: "- {apply: include nginx, targets: web, run_as: root}"
    gives: "`value`, which is Puppet's report, and `pending` if a no-op found changes to make."
    see: apply.md
    keys:
      noop: "`true` only reports what would change."
      vars: Variables for the code, which cannot hold `${{ }}` itself.
      modulepath: Folders of modules. The default is the project's, or `modules` beside the plan.
      hiera_config: The Hiera configuration. The default is the project's, or `hiera.yaml` beside the plan.
      show_diff: Whether to show how files differ. By default only a no-op does.
  approve:
    does: Asks a question, and waits for a yes.
    example: "- approve: Switch traffic to the new servers?"
  certificate:
    does: Issues a TLS certificate and P-256 key for a subject, and keeps them until its names change or two thirds of its lifetime have passed. There is no revocation.
    example: "- {name: tls, certificate: db.example.com, authority: internal}"
    gives: "`certificate`, `key` and `authority` in PEM, and `expires`."
    keys:
      authority: The name of one of the estate's authorities, which is made on first use.
      names: DNS names and IP addresses. The default is the subject, if it is one.
      lifetime: The default is `365d`.
  command:
    does: Runs POSIX sh text on hosts.
    example: "- {command: tar xf app.tar, unless: test -d app, targets: web}"
    see: plans.md#values-in-commands
    keys: &process
      env_vars: A map of environment variables.
      stdin: Text for standard input.
  content:
    does: Writes text to a file on hosts.
    example: |
      - content: "deploy ALL=(root) NOPASSWD: /usr/sbin/service\n"
        destination: /etc/sudoers.d/deploy
        verify: visudo -c -f "$1"
        targets: web
    keys: &file
      destination: The path on the host.
      mode: An octal mode, such as `0644`.
      owner: "`user`, `user:group` or `:group`."
      verify: A command that must accept each new file, as `$1`, before anything is installed. The file has its final name, in another folder.
  copy:
    does: Copies a file or folder from one host to others.
    example: "- {copy: /etc/ssl/ca.pem, from: db-1, destination: /etc/ssl/ca.pem, targets: web}"
    keys:
      <<: &tree
        <<: *file
        purge: "`true` deletes whatever else is in the destination folder."
      from: The one host to copy from.
  download:
    does: Fetches a file or folder from hosts.
    example: "- {download: /var/log/app.log, destination: logs, targets: web}"
    gives: "`value`, which is the local path."
    keys:
      destination: A local folder.
  eval:
    does: Computes a value from an expression.
    example: |
      - name: names
        eval: groups.web.map(host, host.name)
    gives: "`value`."
    see: plans.md#expressions
  fetch:
    does: Downloads a URL on this machine, or takes a local file, verifies it, and sends it to hosts. Downloads are cached in `$STARTER_HOME/downloads`, and fail after 2 minutes of silence.
    example: |
      - fetch: https://example.com/tool.zip
        sha256: 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08
        extract: tool
        destination: /usr/local/bin/tool
        targets: web
    keys:
      <<: *file
      sha256: The checksum of the download.
      extract: The one file to take from a zip or gzipped tar.
  files:
    does: Writes a folder of files from a map of paths to text. A list or map in place of text is written as JSON.
    example: "- {files: {motd: Hello, app.json: {port: 80}}, destination: /etc/app, targets: web}"
    keys: *tree
  guard:
    does: Fails unless an expression is true.
    example: "- {guard: size(groups.web) >= 2, message: A rolling deploy needs two servers}"
    keys:
      message: What to say if it is false.
  http:
    does: Makes a request from each host, or from this machine if the step has no `targets`.
    example: "- {http: 'http://127.0.0.1:8080/health', retry: 10, targets: web}"
    gives: "`status_code`, `headers` (in lower case) and `body`."
    keys:
      method: The default is GET, or POST if there is a body.
      headers: A map of headers.
      body: Text, or data to send as JSON.
      ca: The authority to trust, as PEM text or a file.
  line:
    does: Sets or removes one whole line of a text file of up to 16 MiB.
    example: |
      - line: PasswordAuthentication no
        match: '^#?PasswordAuthentication '
        destination: /etc/ssh/sshd_config
        targets: web
    see: system-steps.md#lines
    keys:
      <<: *file
      match: An RE2 pattern for the line to replace.
      state: "`present` (the default), or `absent` to remove every line that equals `line` or fits `match`."
      before: A pattern. A new line goes before the first that fits, or else at the end.
      after: A pattern. A new line goes after the first that fits, and one must.
      create: "`true` makes the file if it is missing."
  lookup:
    does: Fills a group of hosts from a resource or output in Terraform's state.
    example: "- {name: servers, lookup: aws_instance.web, dir: terraform, target_mapping: {uri: public_ip}}"
    gives: "`targets`."
    see: terraform.md
    keys:
      <<: &terraform
        dir: The configuration's folder. The default is the plan's.
        workspace: The default is `$TF_WORKSPACE`, or else the one selected in `dir`.
        backend_config: Settings for the `backend` block.
        vars: A map of variables, which override `var_files`.
        var_files: A list of `.tfvars` files.
      state: A state file to read, in place of `dir`.
      target_mapping: A target as in an inventory, with attribute paths for its values. It needs `uri` or `name`.
      config: Inventory `config` for the hosts that are found.
      group: The group to fill. The default is the step's name.
      identity: The attribute that changes when a machine is replaced.
      allow_empty: "`true` accepts finding no hosts."
  message:
    does: Prints a message.
    example: "- message: Deploying to ${{ size(groups.web) }} servers"
  package:
    does: Installs, upgrades or removes packages, by name or by the absolute path of a `.deb` or `.rpm` on the host.
    example: "- {package: [haproxy, socat], targets: web, run_as: root}"
    gives: "`value.versions`, by package."
    see: system-steps.md#packages
    keys:
      state: "`present` (the default), `latest`, or `absent`, which leaves configuration files."
      version: The version of every listed package, which may be a downgrade. The epoch and revision are optional.
      options: Further arguments for the package manager.
      start_services: "`false` keeps Debian's packages from starting their daemons."
  path:
    does: Makes or removes a folder, link or empty file.
    example: "- {path: /srv/app/current, to: releases/7, targets: web}"
    see: system-steps.md#paths
    keys:
      state: "`directory` (the default), `file`, `link` (the default with `to`) or `absent`, which removes a folder with its contents."
      to: Where a link leads. An existing link is replaced atomically.
      mode: An octal mode for the path itself, not its contents.
      owner: "`user`, `user:group` or `:group`, for the path itself."
  plan:
    does: Runs a sub-plan, which is a file, a folder with a `plan.yaml`, or a Bolt plan's name.
    example: "- {plan: restart_service.yaml, parameters: {service: nginx}, targets: web}"
    gives: "`value`, which is the sub-plan's `return`."
    see: plans.md#groups-and-sub-plans
    keys:
      parameters: A map of the sub-plan's parameters.
  reboot:
    does: Reboots hosts, and waits for them. Give `true`, or the command that reboots.
    example: "- {reboot: true, batch: 1, targets: web, run_as: root}"
  script:
    does: Sends a local script to hosts, and runs it.
    example: "- {script: provision/setup.sh, arguments: [--fast], targets: web}"
    keys:
      <<: *process
      arguments: A list of arguments. A list inside it gives one for each element.
  secret:
    does: Generates a secret of this name once for the estate, and keeps it.
    example: "- {name: password, secret: db_password}"
    gives: "`value`."
    see: secrets.md
    keys:
      format: "`password` (the default), `hex`, `base64` or `uuid`. It cannot change later."
      length: From 8 to 4096. The default is 32. It cannot change later.
  service:
    does: Starts, stops, restarts or reloads a service.
    example: "- {service: nginx, state: started, enabled: true, targets: web, run_as: root}"
    see: system-steps.md#services
    keys:
      state: "`started`, `stopped`, `restarted` or `reloaded`. The last two start a stopped service. The default is `started`, unless the step has `enabled`."
      enabled: Whether it starts at boot.
  steps:
    does: Groups steps, which inherit its `targets` and `run_as`.
    example: |
      - targets: web
        batch: 25%
        steps:
          - command: ./migrate
          - {service: app, state: restarted}
    gives: "`steps`, as in `steps.GROUP.steps.NAME`."
    see: plans.md#groups-and-sub-plans
  task:
    does: Runs a Puppet task on hosts.
    example: "- {task: service, parameters: {action: status, name: nginx}, targets: web}"
    gives: "`value`, which is what the task returns."
    see: tasks.md
    keys:
      parameters: A map of the task's parameters.
      noop: "`true` has the task say what it would do."
  template:
    does: Sends a local file to hosts, with its `${{ }}` filled in for each.
    example: "- {template: haproxy.cfg, destination: /etc/haproxy/haproxy.cfg, targets: web}"
    see: plans.md#loops-and-conditions
    keys: *file
  terraform:
    does: Runs Terraform's or OpenTofu's `apply`, `plan`, `destroy` or `output`.
    example: "- {terraform: apply, dir: terraform, vars: {size: 3}}"
    gives: "`outputs`, and `changes` with `add`, `change` and `destroy`."
    see: terraform.md
    keys:
      <<: *terraform
      parallelism: How many resources Terraform works on at once.
      lock_timeout: How long to wait for the state's lock.
      replace: Addresses of resources to replace.
      allow_destroy: "`true`, or the addresses that may be deleted or replaced without approval. `*` stands for any text."
  upload:
    does: Sends a local file or folder to hosts. A folder's contents merge into the destination.
    example: "- {upload: provision, destination: /srv/provision, purge: true, targets: web}"
    see: ssh.md
    keys: *tree
  user:
    does: Adds, changes or removes an account.
    example: "- {user: deploy, groups: [www-data], shell: /bin/bash, targets: web, run_as: root}"
    see: system-steps.md#users
    keys:
      state: "`present` (the default), or `absent`, which keeps the user's files."
      uid: The id of a new account. The step fails if an existing one has another.
      group: The primary group, which is made if it is missing. The default has the user's name.
      groups: Further groups, which must exist. The user is never taken out of one.
      home: The default is `/home/NAME`. Changing it moves no files.
      shell: The login shell.
      comment: The full name.
      system: "`true` gives a new account a system id, and by default no home and no login shell."
      authorized_keys: Public keys to add, as a list or one on each line.
      purge_keys: "`true` removes the keys that are not listed."
  wait:
    does: Pauses for a duration, or with `ssh` waits until the hosts answer. Only that form takes `targets`.
    example: |
      - wait: 30s
      - {wait: ssh, timeout: 10m, targets: web}
