starter: 1
description: Back up the primary, encrypted, into backups/ beside this file
steps:
  - name: settings
    plan: settings.yaml
  - name: hosts
    plan: steps/hosts.yaml
    parameters: {pe: "${{ steps.settings.value }}"}
  - name: backup
    plan: steps/backup.yaml
return: ${{ steps.backup.value }}
