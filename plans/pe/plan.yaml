starter: 1
description: Build Puppet Enterprise, or add to what is there. It never removes a machine.
parameters:
  size:
    type: Enum[primary, replica, compilers, cd4pe]
    default: primary
    description: How far to build. Each size includes those before it
  compilers:
    type: Optional[Integer[1]]
    description: How many compilers. The first build of that size makes 3
  workers:
    type: Optional[Integer[1]]
    description: How many CD4PE job workers. The first build of that size makes 2
  forge_token: {type: String, default: "", sensitive: true, description: A Forge API token that can download CD4PE}
  gitlab_token: {type: String, default: "", sensitive: true, description: For CD4PE to reach GitLab}
  reissue: {type: Boolean, default: false, description: Replace the certificates of machines that were made anew}
steps:
  - name: settings
    plan: settings.yaml

  - name: can_build
    plan: steps/can_build.yaml
    parameters:
      pe: &pe ${{ steps.settings.value }}
      size: ${{ params.size }}
      forge_token: ${{ params.forge_token }}
      gitlab_token: ${{ params.gitlab_token }}

  - name: machines
    plan: steps/machines.yaml
    when: steps.settings.value.terraform
    parameters:
      pe: *pe
      size: ${{ params.size }}
      compilers: ${{ params.compilers }}
      workers: ${{ params.workers }}

  - name: hosts
    plan: steps/hosts.yaml
    parameters: {pe: *pe, size: "${{ params.size }}"}

  - name: ready
    plan: steps/ready.yaml
    parameters: {hosts: &hosts "${{ steps.hosts.value }}"}

  - name: primary
    plan: steps/primary.yaml
    parameters: {pe: *pe}
    lock: &primary ${{ groups.primary[0].name }}

  - name: stop_agents
    plan: steps/stop_agents.yaml
    parameters: {targets: &everyone "${{ steps.hosts.value.everyone }}"}

  - name: open_database
    plan: steps/open_database.yaml
    when: size(steps.hosts.value.secondaries) > 0
    parameters: {targets: &secondaries "${{ steps.hosts.value.secondaries }}"}
    lock: *primary

  - name: start_primary
    plan: steps/converge_primary.yaml

  - name: code
    plan: steps/code.yaml
    parameters: {pe: *pe}

  - name: classification
    plan: steps/classification.yaml
    parameters: {pe: *pe, front: "${{ steps.hosts.value.front }}"}
    lock: *primary

  - name: agents
    needs: [start_primary]
    plan: steps/agents.yaml
    when: size(steps.hosts.value.others) > 0
    parameters:
      targets: ${{ steps.hosts.value.others }}
      server: *primary
      balancer: ${{ steps.settings.value.balancer }}
      reissue: ${{ params.reissue }}

  - name: secondaries
    needs: [classification, agents]
    plan: steps/secondaries.yaml
    when: size(steps.hosts.value.secondaries) > 0
    parameters: {targets: *secondaries}

  - name: replica
    plan: steps/replica.yaml
    when: size(groups.replica) > 0
    parameters: {pe: *pe, topology: "${{ steps.hosts.value.topology }}"}
    lock: *primary

  - name: install_cd4pe
    needs: [ready]
    plan: steps/cd4pe_install.yaml
    when: size(groups.cd4pe) > 0
    parameters: {pe: *pe, forge_token: "${{ params.forge_token }}"}

  - name: container_runtime
    needs: [ready]
    command: ${{ steps.settings.value.install_package }} ${{ steps.settings.value.worker_package }}
    targets: workers
    when: size(groups.workers) > 0
    unless: docker info
    timeout: 15m

  - name: connect_cd4pe
    needs: [install_cd4pe, code]
    plan: steps/cd4pe_connect.yaml
    when: size(groups.cd4pe) > 0
    parameters: {pe: *pe, gitlab_token: "${{ params.gitlab_token }}"}

  - name: converge
    needs: [replica, connect_cd4pe, container_runtime]
    plan: steps/converge_estate.yaml
    parameters: {hosts: *hosts}

  - name: start_agents
    plan: steps/start_agents.yaml
    parameters: {targets: *everyone}
    always: true
    undoes: stop_agents

  - name: verify
    plan: steps/verify.yaml
    parameters: {pe: *pe, hosts: *hosts}
return:
  console: https://${{ groups.primary[0].name }}
  server: ${{ steps.hosts.value.front }}
  cd4pe: ${{ groups.cd4pe.map(host, 'https://' + host.name + '/cd4pe') }}
  hosts: *everyone
