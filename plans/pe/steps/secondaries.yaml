starter: 1
description: Give the compilers and the replica their first run, which makes compilers of the former
parameters:
  targets: {type: TargetSpec}
steps:
  - name: first_run
    plan: ../../common/run_agent.yaml
    parameters: {targets: "${{ params.targets }}"}

  # File sync carries only code.
  - name: hiera
    copy: /etc/puppetlabs/puppet/hiera.yaml
    from: primary
    destination: /etc/puppetlabs/puppet/hiera.yaml
    targets: ${{ params.targets }}

  # From now on PE finds them in PuppetDB, and a fixed list would shut out the next one.
  - name: close_database
    script: ../files/database-hosts.sh
    targets: primary
    lock: ${{ groups.primary[0].name }}
    unless: "! grep -q database::puppetdb_hosts /etc/puppetlabs/enterprise/conf.d/pe.conf"

  - name: primary
    plan: converge_primary.yaml
