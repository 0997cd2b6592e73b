starter: 1
description: Create the CA, unless the master has one or is to adopt a copy
parameters:
  master: {type: "String[1]"}
  adopt: {type: "Optional[String[1]]", description: A folder on the master that holds a copy of the CA}
steps:
  - name: adopt
    when: params.adopt != null
    script: ../scripts/adopt-ca.sh
    arguments: ["${{ params.adopt }}", "${{ target.name }}", "${{ groups.balancer[0].name }}"]
    unless: test ! -e ${{ params.adopt }} && test -f /etc/puppet/puppetserver/ca/ca_key.pem
    targets: ${{ params.master }}
    run_as: root

  - name: create
    command: puppetserver ca setup
    unless: test -f /etc/puppet/puppetserver/ca/ca_crt.pem
    targets: ${{ params.master }}
    run_as: root
