starter: 1
description: Write puppet.conf
parameters:
  targets: {type: TargetSpec}
  role: {type: "Enum[master, server, agent]"}
steps:
  - name: puppet_conf
    template: ../files/puppet.conf
    destination: /etc/puppet/puppet.conf
    targets: ${{ params.targets }}
    run_as: root
