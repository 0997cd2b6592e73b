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
    plan: install.yaml
    parameters: {targets: "${{ params.targets }}", packages: [puppet-agent]}

  - name: settings
    plan: settings.yaml
    parameters: {targets: "${{ params.targets }}", role: agent}

  - name: certify
    plan: certify.yaml
    parameters: {targets: "${{ params.targets }}", master: "${{ params.master }}", reissue: "${{ params.reissue }}"}

  - name: service
    command: update-rc.d puppet enable && service puppet start
    unless: service puppet status
    targets: ${{ params.targets }}
    run_as: root
