starter: 1
description: Take a compiler or a CD4PE worker out of the estate, and delete its machine
parameters:
  name: {type: "String[1]", description: "Its certname, or the first part of that"}
  dead: {type: Boolean, default: false, description: Do not try to reach it}
steps:
  - name: settings
    plan: settings.yaml

  - name: hosts
    plan: steps/hosts.yaml
    parameters: {pe: &pe "${{ steps.settings.value }}"}

  - name: leaving
    eval: (groups.compilers + groups.workers).map(host, host.name).filter(name, params.name in [name, name.split('.')[0]])

  - name: known
    guard: size(steps.leaving.value) == 1
    message: ${{ params.name }} must name one of ${{ (groups.compilers + groups.workers).map(host, host.name).join(', ') }}.

  - name: not_the_last
    guard: groups.compilers.map(host, host.name) != steps.leaving.value
    message: Agents would be left with no compiler. Add another first.

  - name: drain
    plan: steps/drain.yaml
    when: "!params.dead && groups.compilers.exists(host, host.name in steps.leaving.value)"
    parameters: {pe: *pe, compiler: &leaving "${{ steps.leaving.value[0] }}"}

  - name: stop
    command: "systemctl disable --now puppet ${{ groups.compilers.exists(host, host.name == target.name) ? ['pe-puppetserver', 'pe-puppetdb'] : [] }}"
    targets: *leaving
    when: "!params.dead"
    idempotent: true

  - name: purge
    plan: steps/purge.yaml
    parameters: {certname: *leaving}

  - name: primary
    plan: steps/converge_primary.yaml

  - name: replica
    plan: steps/converge.yaml
    when: size(groups.replica) > 0
    parameters: {targets: replica}

  - name: delete
    plan: steps/retire.yaml
    when: steps.settings.value.terraform
    parameters: {pe: *pe, certname: *leaving}

  - name: reminder
    message: Now take ${{ steps.leaving.value[0] }} out of inventory.yaml and your balancer.
    when: "!steps.settings.value.terraform"
