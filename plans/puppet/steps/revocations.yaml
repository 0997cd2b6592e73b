starter: 1
description: Send hosts the CA's revocation list. A running server reloads it by itself
parameters:
  targets: {type: TargetSpec}
  master: {type: "String[1]"}
steps:
  - name: copy_list
    copy: /etc/puppet/puppetserver/ca/ca_crl.pem
    from: ${{ params.master }}
    destination: /var/lib/puppet/ssl/crl.pem
    mode: "0644"
    targets: ${{ params.targets }}
    run_as: root
