starter: 1
description: Run Puppet until a run changes nothing, three times at most
parameters:
  targets: {type: TargetSpec}
steps:
  - name: first
    plan: run_agent.yaml
    parameters: {targets: "${{ params.targets }}"}

  - name: second
    when: size(steps.first.value) > 0
    plan: run_agent.yaml
    parameters: {targets: "${{ steps.first.value }}"}

  - name: third
    when: steps.second.changed
    plan: run_agent.yaml
    parameters: {targets: "${{ steps.second.value }}"}

  - name: converged
    when: steps.third.changed
    guard: size(steps.third.value) == 0
    message: Puppet still made changes in its third run on ${{ steps.third.value.join(', ') }}
