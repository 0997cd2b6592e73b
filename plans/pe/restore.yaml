starter: 1
description: Put a backup on the primary, building the primary first if it is gone
parameters:
  backup: {type: "Pattern[/^[\\/]/]", description: "The folder that backup.yaml returned, as an absolute path"}
  passphrase: {type: String, default: "", sensitive: true, description: Only for a backup made with other secrets than this estate's}
steps:
  - name: settings
    plan: settings.yaml

  - name: kept_passphrase
    secret: backup_passphrase

  - name: origin
    command: cat ${{ params.backup }}/origin.json
    targets: localhost
    changed: "false"
    idempotent: true

  - name: known_format
    guard: steps.origin.value != null && steps.origin.value.format == 1
    message: This is not a backup of PE, or a newer version of these plans made it.

  - name: same_version
    guard: steps.origin.value.version == steps.settings.value.version
    message: The backup is of PE ${{ steps.origin.value.version }}, and restores only onto that. Put it and its sha256 in settings.yaml.

  - name: confirm
    approve: Replace the primary's certificates, code, configuration and databases with those in ${{ params.backup }}?

  - name: machines
    plan: steps/machines.yaml
    when: steps.settings.value.terraform
    parameters:
      pe: &pe ${{ steps.settings.value }}
      size: primary
      primary: ${{ steps.origin.value.primary.split('.')[0] }}

  - name: hosts
    plan: steps/hosts.yaml
    parameters: {pe: *pe}

  - name: same_name
    guard: steps.origin.value.primary == groups.primary[0].name
    message: The backup is of ${{ steps.origin.value.primary }}, and restores only onto a primary of that name.

  - name: ready
    plan: ../common/ready.yaml
    parameters: {targets: primary, primary: "${{ groups.primary[0].name }}"}

  - name: send
    upload: ${{ params.backup }}
    destination: /var/pe-restore
    targets: primary

  - name: primary
    plan: steps/primary.yaml
    parameters: {pe: *pe}

  - name: stop_agents
    plan: steps/stop_agents.yaml
    parameters: {targets: primary}

  - name: restore
    script: files/restore.sh
    arguments: [/var/pe-restore]
    env_vars: {PASSPHRASE: "${{ params.passphrase != '' ? params.passphrase : steps.kept_passphrase.value }}"}
    targets: primary
    lock: ${{ target.name }}
    timeout: 6h

  - name: converge
    plan: steps/converge_primary.yaml

  - name: start_agents
    plan: steps/start_agents.yaml
    parameters: {targets: primary}
    always: true
    undoes: stop_agents

  - name: tidy
    command: rm -rf /var/pe-restore
    targets: primary
    idempotent: true

  - name: running
    plan: steps/running.yaml
    parameters: {names: ["${{ groups.primary[0].name }}"]}
