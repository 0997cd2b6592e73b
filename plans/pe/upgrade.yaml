starter: 1
description: Upgrade the primary, the compilers and the replica to the version in settings.yaml
steps:
  - name: settings
    plan: settings.yaml

  - name: hosts
    plan: steps/hosts.yaml
    parameters: {pe: &pe "${{ steps.settings.value }}"}

  - name: found
    script: files/inspect.sh
    targets: &servers ${{ [groups.primary[0].name] + steps.hosts.value.secondaries }}
    changed: "false"
    idempotent: true

  - name: no_downgrade
    guard: steps.found.results.all(r, r.value.version != '' && versioncmp(r.value.version, steps.settings.value.version) <= 0)
    message: Every server must have PE already, and none a newer one than settings.yaml names. The only way back is a restore.

  - name: outdated
    eval: steps.found.results.filter(r, r.value.version != steps.settings.value.version).map(r, r.target.name)

  - name: prepare
    when: groups.primary[0].name in steps.outdated.value
    steps:
      - name: healthy
        plan: steps/running.yaml
        parameters: {names: *servers}
      - name: download
        plan: steps/download.yaml
        parameters: {pe: *pe}
      - name: backup
        plan: steps/backup.yaml

  - name: stop_agents
    plan: steps/stop_agents.yaml
    parameters: &everyone {targets: "${{ steps.hosts.value.everyone }}"}

  - name: upgrade
    plan: steps/upgrade.yaml
    parameters: {pe: *pe, outdated: "${{ steps.outdated.value }}"}
    lock: ${{ groups.primary[0].name }}

  - name: converge
    plan: steps/converge_estate.yaml
    parameters: {hosts: &hosts "${{ steps.hosts.value }}"}

  - name: start_agents
    plan: steps/start_agents.yaml
    parameters: *everyone
    always: true
    undoes: stop_agents

  - name: verify
    plan: steps/verify.yaml
    parameters: {pe: *pe, hosts: *hosts}
