starter: 1
description: Fetch an encrypted copy of the CA, the one thing that the plans cannot make again
parameters:
  passphrase: {type: "String[12]", sensitive: true, description: Needed again to restore}
  folder: {type: "String[1]", default: backups, description: Where to keep it}
steps:
  - name: hosts
    plan: steps/hosts.yaml

  - name: backup
    targets: master
    run_as: root
    steps:
      - name: pack
        script: scripts/pack-ca.sh
        arguments: ["/var/backups/puppet-ca-${{ run.id }}.enc"]
        env_vars: {PASSPHRASE: "${{ params.passphrase }}"}
        idempotent: true

      - name: fetch
        download: /var/backups/puppet-ca-${{ run.id }}.enc
        destination: ${{ params.folder }}

      - name: tidy
        command: rm -f /var/backups/puppet-ca-${{ run.id }}.enc
        idempotent: true
        always: true
        undoes: pack
return: ${{ steps.backup.steps.fetch.value }}
