starter: 1
description: Make the machines match these roles. Any other deletion waits for approval.
parameters:
  pe: {type: Hash}
  roles: {type: "Hash[String, String]"}
  retired: {type: "Array[String]", default: [], description: Short names of machines that may be deleted}
steps:
  - name: terraform
    terraform: apply
    dir: ../terraform
    vars:
      roles: ${{ params.roles }}
      domain: ${{ params.pe.domain }}
      balancer: ${{ params.pe.balancer }}
    allow_destroy: ${{ params.retired.map(name, ['*["' + name + '"]', '*["' + name + '.' + params.pe.domain + '"]']).flatten() }}
    timeout: 30m
