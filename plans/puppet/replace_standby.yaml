starter: 1
description: Give the estate a new standby, as after a promotion
parameters:
  name:
    type: String[1]
    default: standby
    description: The lab machine to create, or to replace. With an inventory, list the new host in its group standby
  reissue:
    type: Boolean
    default: false
    description: Needed with an inventory if the new host has the old one's name
steps:
  - name: lab
    when: size(groups.all) == 0
    terraform: output
    dir: terraform

  - name: present
    eval: "steps.lab.status == 'skipped' ? {} : steps.lab.outputs.?roles.orValue({})"

  - name: not_the_master
    guard: "!(params.name in steps.present.value.?master.orValue([]))"
    message: ${{ params.name }} is the master now. Choose another with name=

  - name: build
    plan: plan.yaml
    parameters:
      machines: {standby: ["${{ params.name }}"]}
      replace: ${{ steps.present.value.?standby.orValue([]).filter(name, name == params.name) }}
      reissue: ${{ params.reissue }}
