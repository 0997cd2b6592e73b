starter: 1
description: Put a backup on the primary, building the primary first if it is gone
parameters:
  backup: {type: "String[1]", description: The folder that backup.yaml returned}
  passphrase: {type: String, default: "", sensitive: true, description: Only for a backup made with other secrets than this estate's}
steps:
  - name: settings
    plan: settings.yaml

  - name: kept_passphrase
    secret: backup_passphrase

  - name: confirm
    approve: Replace the primary's certificates, code, configuration and databases with those in ${{ params.backup }}?

  - name: machines
    plan: steps/machines.yaml
    when: steps.settings.value.terraform
    parameters: {pe: &pe "${{ steps.settings.value }}", size: primary}

  - name: hosts
    plan: steps/hosts.yaml
    parameters: {pe: *pe}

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
