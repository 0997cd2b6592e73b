starter: 1
description: Install agents, point them at the balancer and sign them
parameters:
  targets: {type: TargetSpec}
  master: {type: "String[1]"}
  reissue: {type: Boolean}
steps:
  - name: ready
    plan: ../../common/ready.yaml
    parameters: {targets: "${{ params.targets }}", primary: "${{ groups.balancer[0].name }}"}

  - name: install
    package: puppet-agent
    options: [--no-install-recommends]
    start_services: false
    targets: ${{ params.targets }}
    run_as: root

  - name: settings
    plan: settings.yaml
    parameters: {targets: "${{ params.targets }}", role: agent}

  - name: certify
    plan: certify.yaml
    parameters: {targets: "${{ params.targets }}", master: "${{ params.master }}", reissue: "${{ params.reissue }}"}

  - name: service
    service: puppet
    state: started
    enabled: true
    targets: ${{ params.targets }}
    run_as: root
