starter: 1
description: Install and configure Puppet Server, with the CA only on the master
parameters:
  targets: {type: TargetSpec}
  role: {type: "Enum[master, server]"}
steps:
  # A first start with the package's settings would make every host a CA.
  - name: install
    package: puppetserver
    options: [--no-install-recommends]
    start_services: false
    targets: ${{ params.targets }}
    run_as: root

  - name: settings
    plan: settings.yaml
    parameters: {targets: "${{ params.targets }}", role: "${{ params.role }}"}

  - name: files
    targets: ${{ params.targets }}
    run_as: root
    steps:
      - {name: java, template: ../files/defaults, destination: /etc/default/puppetserver}
      - {name: server, template: ../files/estate.conf, destination: /etc/puppet/puppetserver/conf.d/estate.conf, mode: "0644"}
      - {name: ca_service, template: ../files/ca.cfg, destination: /etc/puppet/puppetserver/services.d/ca.cfg}
      - {name: init_script, upload: ../files/puppetserver.init, destination: /etc/init.d/puppetserver, mode: "0755"}
      - {name: code, upload: ../code/production, destination: /etc/puppet/code/environments/production, owner: puppet, purge: true}
