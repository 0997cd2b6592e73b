starter: 1
description: Remove PE, with its data and its keys
parameters:
  targets: {type: TargetSpec}
steps:
  - name: uninstall
    command: /opt/puppetlabs/bin/puppet-enterprise-uninstaller -d -p -y
    targets: ${{ params.targets }}
    unless: test ! -e /opt/puppetlabs/bin/puppet-enterprise-uninstaller
    timeout: 30m
