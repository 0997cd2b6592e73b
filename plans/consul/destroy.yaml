starter: 1
description: Destroy the lab's machines
steps:
  - name: in_lab
    guard: size(groups.all) == 0
    message: These plans did not make the inventory's hosts, and do not destroy them

  - name: destroy
    terraform: destroy
    dir: terraform
