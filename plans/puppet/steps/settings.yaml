starter: 1
description: Write puppet.conf
parameters:
  targets: {type: TargetSpec}
  server: {type: "Optional[String[1]]", default: null, description: Where catalogs come from; by default the host itself}
  ca_server: {type: "String[1]"}
  ca_port: {type: Integer, default: 8140}
  alt_names: {type: "Array[String[1]]", default: []}
steps:
  - name: puppet_conf
    template: ../files/puppet.conf
    destination: /etc/puppet/puppet.conf
    targets: ${{ params.targets }}
    run_as: root
