starter: 1
description: Destroy what the plan made on AWS
steps:
  - name: on_aws
    guard: size(groups.all) == 0
    message: These plans did not make the inventory's hosts, and do not destroy them

  - name: settings
    plan: settings.yaml

  - name: minions
    terraform: destroy
    dir: terraform/minions
    # Terraform wants a value for each variable, but destroys what its state has.
    vars:
      region: ${{ steps.settings.value.region }}
      minions: {}
      master_finger: none
      site: {ami: none, key_name: none, subnet: none, security_group: none, master: none}
      bootstrap: {url: none, sha256: none, version: none}

  - name: master
    terraform: destroy
    dir: terraform/master
    vars: ${{ steps.settings.value.master_vars }}
