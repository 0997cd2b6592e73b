starter: 1
description: Remove the lab and its machines' disks
steps:
  - name: destroy
    terraform: destroy
    dir: terraform
