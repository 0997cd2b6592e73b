starter: 1
description: Refuse to give the estate a second CA
steps:
  - name: authority
    command: ls /etc/puppet/puppetserver/ca/ca_key.pem /etc/puppet/puppetserver/standby-ca/ca_key.pem
    targets: [master, standby]
    run_as: root
    success: result.exit_code in [0, 2]
    changed: "false"
    idempotent: true

  - name: holders
    eval: >-
      {
        'ca': steps.authority.results.filter(r, r.stdout.contains('/ca/')).map(r, r.target.name),
        'copy': steps.authority.results.filter(r, r.stdout.contains('/standby-ca/')).map(r, r.target.name)
      }

  - name: standby_is_not_a_ca
    guard: steps.holders.value.ca.all(name, name == groups.master[0].name)
    message: The standby is a CA. If it was promoted, move it to the inventory's group master

  - name: master_has_the_ca
    guard: size(steps.holders.value.ca) > 0 || size(steps.holders.value.copy) == 0
    message: >-
      The master has no CA, but the standby has a copy of one. A new CA would lock every agent out:
      run promote.yaml or restore.yaml
