starter: 1
description: Give hosts the CA's certificate over SSH, so that they never take it on trust from the network
parameters:
  targets: {type: TargetSpec}
  ca: {type: "String[1]", description: The host of the CA}
  ssldir: {type: "String[1]", default: /etc/puppetlabs/puppet/ssl}
steps:
  - name: copy_certificate
    copy: ${{ params.ssldir }}/certs/ca.pem
    from: ${{ params.ca }}
    destination: ${{ params.ssldir }}/certs/ca.pem
    mode: "0644"
    targets: ${{ params.targets }}
    run_as: root
