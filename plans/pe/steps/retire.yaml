starter: 1
description: Delete one machine
parameters:
  pe: {type: Hash}
  certname: {type: String}
  new_roles: {type: "Hash[String, String]", default: {}, description: For machines that take over from it}
steps:
  - name: state
    terraform: output
    dir: ../terraform

  - name: apply
    plan: apply.yaml
    parameters:
      pe: ${{ params.pe }}
      roles: >-
        ${{ merge(steps.state.outputs.roles.transformMap(name, role, name != params.certname.split('.')[0], role), params.new_roles) }}
      retired: ["${{ params.certname.split('.')[0] }}"]
