starter: 1
description: Run Puppet everywhere, on servers before their agents
parameters:
  hosts: {type: Hash}
steps:
  - name: primary
    plan: converge_primary.yaml

  - name: secondaries
    plan: converge.yaml
    when: size(params.hosts.secondaries) > 0
    parameters: {targets: "${{ params.hosts.secondaries }}"}

  - name: agents
    plan: converge.yaml
    when: size(groups.cd4pe) > 0
    parameters: {targets: "${{ (groups.cd4pe + groups.workers).map(host, host.name) }}"}
