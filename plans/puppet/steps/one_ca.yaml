starter: 1
description: Refuse to give the estate a second CA, or to spread another than the one that it uses
steps:
  - name: found
    description: The CA's certificate on the master, and its copies on the standby and the balancer
    command: |
      for file in /etc/puppet/puppetserver/ca/ca_crt.pem /etc/puppet/puppetserver/standby-ca/ca_crt.pem /etc/haproxy/puppet-ca.pem; do
        [ ! -e $file ] || sha256sum $file
      done
    targets: [master, standby, balancer]
    run_as: root
    changed: "false"
    idempotent: true

  - name: files
    eval: >-
      steps.found.results.map(r, r.stdout.split('\n').filter(line, line != '')
        .map(line, {'host': r.target.name, 'digest': line.split('  ')[0], 'path': line.split('  ')[1]})).flatten()

  - name: authorities
    eval: steps.files.value.filter(file, file.path.contains('/ca/')).map(file, file.host)

  - name: standby_is_not_a_ca
    guard: steps.authorities.value.all(host, host == groups.master[0].name)
    message: The standby is a CA. If it was promoted, move it to the inventory's group master

  - name: master_has_the_ca
    guard: size(steps.files.value) == 0 || size(steps.authorities.value) == 1 && size(steps.files.value.map(file, file.digest).distinct()) == 1
    message: >-
      The master has no CA, or not the one that the estate uses. Going on would lock every agent out: run promote.yaml or restore.yaml.
      To give up the old CA, remove ${{ steps.files.value.filter(file, !file.path.contains('/ca/')).map(file, file.path + ' on ' + file.host).join(' and ') }},
      and run plan.yaml anew with reissue=true
