starter: 1
description: Make the network, the bastion and the master
parameters:
  salt: {type: Hash}
steps:
  - name: filled_in
    guard: params.salt.ssh_public_key != '' && size(params.salt.ssh_from) > 0
    message: Fill in ssh_public_key and ssh_from in settings.yaml, or list your own hosts in inventory.yaml.

  - name: apply
    terraform: apply
    dir: &dir ../terraform/master
    vars: ${{ params.salt.master_vars }}

  - {name: bastion, lookup: output.bastion, dir: *dir}
  - {name: master, lookup: output.master, dir: *dir, config: {ssh: {proxyjump: "${{ groups.bastion[0].name }}"}}}
return: ${{ steps.apply.outputs.site }}
