starter: 1
description: Revoke a host's certificate, and drop the host from PuppetDB
parameters:
  certname: {type: String}
  ca: {type: String, default: primary}
steps:
  - name: purge
    command: /opt/puppetlabs/bin/puppet node purge ${{ params.certname }}
    env_vars: {HOME: /root, LANG: C.UTF-8}
    targets: ${{ params.ca }}
    lock: ${{ target.name }}
    unless: /opt/puppetlabs/bin/puppetserver ca list --certname ${{ params.certname }} --format json | grep -q '"missing"'
