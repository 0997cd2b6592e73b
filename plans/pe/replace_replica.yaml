starter: 1
description: Wipe and forget the replica, delete its machine, and build a new one
parameters:
  old: {type: "Optional[String[1]]", description: "Without Terraform: the old replica's certname, if the new one in inventory.yaml has another"}
  dead: {type: Boolean, default: false, description: Do not try to reach it}
steps:
  - name: settings
    plan: settings.yaml

  - name: hosts
    plan: steps/hosts.yaml
    parameters: {pe: &pe "${{ steps.settings.value }}", size: replica}

  - name: old
    eval: "params.old != null ? params.old : groups.replica[0].name"

  - name: is_no_other_host
    guard: "steps.old.value == groups.replica[0].name || !steps.settings.value.terraform && !(steps.old.value in steps.hosts.value.everyone)"
    message: ${{ steps.old.value }} is not the replica.

  - name: confirm
    approve: >-
      Give up the replica ${{ steps.old.value }} and all its data? There can be no failover until the new one is enabled.
      ${{ steps.settings.value.terraform ? 'Its machine and disk will be deleted.' : '' }}

  # If the primary is lost, the replica is the only copy.
  - name: primary_is_well
    plan: steps/running.yaml
    redo_on_resume: true
    parameters: {names: ["${{ groups.primary[0].name }}"]}

  # PE can forget only a replica that is offline for good.
  - name: wipe
    plan: steps/uninstall.yaml
    when: "!params.dead && steps.old.value == groups.replica[0].name"
    parameters: {targets: replica}

  - name: offline
    plan: steps/offline.yaml
    parameters: {certname: &old "${{ steps.old.value }}", from: primary}

  - name: stop_agents
    plan: steps/stop_agents.yaml
    parameters: {targets: primary}

  - name: forget
    script: files/as-admin.sh
    arguments: [puppet, infrastructure, forget, *old]
    env_vars: ${{ steps.settings.value.as_admin }}
    targets: primary
    lock: ${{ target.name }}
    success: result.exit_code == 0 || (result.stdout + result.stderr).matches('(?i)unknown (node|replica)|not a (known )?replica')
    idempotent: true
    timeout: 30m

  - name: start_agents
    plan: steps/start_agents.yaml
    parameters: {targets: primary}
    always: true
    undoes: stop_agents

  - name: free_its_name
    plan: ../common/revoke.yaml
    parameters: {certname: *old, ca: "${{ groups.primary[0].name }}"}

  - name: delete
    plan: steps/retire.yaml
    when: steps.settings.value.terraform
    parameters: {pe: *pe, certname: *old}

  - name: build
    plan: plan.yaml
    parameters: {size: replica}
