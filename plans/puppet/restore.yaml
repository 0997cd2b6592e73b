starter: 1
description: Put a backup's CA on the master, which may be a new machine
parameters:
  backup: {type: "String[1]", description: "The file that backup.yaml returned. A relative path starts from this plan's folder"}
  passphrase: {type: "String[1]", sensitive: true}
  replace:
    type: Array[String[1]]
    default: []
    description: Lab machines to destroy and create anew first, such as a lost master
  reissue:
    type: Boolean
    default: false
    description: Replace the certificates of servers that were signed after the backup. In the lab they always are
steps:
  - name: lab_parameters
    guard: size(groups.all) == 0 || size(params.replace) == 0
    message: replace creates lab machines. With an inventory, list the new host in its group master

  - name: confirm
    approve: >-
      ${{ size(params.replace) > 0 ? 'Destroy ' + params.replace.join(', ') + ', and go' : 'Go' }} back to the CA in ${{ params.backup }}?
      Certificates revoked since then become valid again

  - name: provision
    when: size(params.replace) > 0
    plan: steps/lab.yaml
    parameters: {replace: "${{ params.replace }}"}

  - name: hosts
    plan: steps/hosts.yaml

  - name: ready
    plan: ../common/ready.yaml
    parameters: {targets: master, primary: "${{ groups.balancer[0].name }}"}

  - name: backup
    targets: master
    run_as: root
    steps:
      - name: send
        upload: ${{ params.backup }}
        destination: /var/backups/puppet-ca.enc
        mode: "0600"

      - name: unpack
        script: scripts/unpack-ca.sh
        arguments: [/var/backups/puppet-ca.enc, /var/backups/puppet-ca]
        env_vars: {PASSPHRASE: "${{ params.passphrase }}"}
        idempotent: true

  - name: estate
    plan: steps/estate.yaml
    parameters:
      master: ${{ steps.hosts.value.master }}
      standby: ${{ steps.hosts.value.standby }}
      agents: false
      adopt: /var/backups/puppet-ca/ca
      reissue: ${{ params.reissue || steps.hosts.value.lab }}

  - name: tidy
    command: rm -rf /var/backups/puppet-ca.enc /var/backups/puppet-ca
    targets: master
    run_as: root
    idempotent: true
