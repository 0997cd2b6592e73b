starter: 1
description: Back up the primary, and return the folder that holds the backup
steps:
  - name: passphrase
    secret: backup_passphrase

  - name: create
    script: ../files/backup.sh
    arguments: [&folder "/var/pe-backup-${{ run.id }}", "${{ target.name }}"]
    env_vars: {PASSPHRASE: "${{ steps.passphrase.value }}"}
    targets: primary
    lock: ${{ target.name }}
    idempotent: true
    timeout: 6h

  - name: fetch
    download: *folder
    destination: ../backups
    targets: primary

  - name: tidy
    command: rm -rf /var/pe-backup-${{ run.id }}
    targets: primary
    idempotent: true
return: ${{ steps.fetch.value }}
