starter: 1
description: Make hosts agents of this estate
parameters:
  targets: {type: TargetSpec, default: agents, description: Hosts or groups of inventory.yaml}
  reissue: {type: Boolean, default: false, description: Replace the certificates of machines that were made anew}
steps:
  - name: settings
    plan: settings.yaml

  - name: hosts
    plan: steps/hosts.yaml
    parameters: {pe: "${{ steps.settings.value }}"}

  - name: ready
    plan: ../common/ready.yaml
    parameters: {targets: &targets "${{ params.targets }}", primary: "${{ steps.hosts.value.front }}"}

  - name: agents
    plan: steps/agents.yaml
    parameters:
      targets: *targets
      server: ${{ steps.hosts.value.front }}
      reissue: ${{ params.reissue }}

  - name: first_run
    plan: ../common/run_agent.yaml
    parameters: {targets: *targets}

  - name: start_agents
    plan: steps/start_agents.yaml
    parameters: {targets: *targets}
