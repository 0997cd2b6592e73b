starter: 1
description: Find the estate's hosts, and check that each role has as many as it should
parameters:
  pe: {type: Hash}
  size: {type: String, default: primary}
steps:
  - name: lookup
    plan: lookup.yaml
    when: params.pe.terraform

  - name: one_primary
    guard: size(groups.primary) == 1
    message: There must be one primary, not ${{ size(groups.primary) }}.
  - name: one_replica
    guard: size(groups.replica) == 1 || size(groups.replica) == 0 && params.size == 'primary'
    message: There must be one replica, not ${{ size(groups.replica) }}.
  - name: some_compilers
    guard: size(groups.compilers) > 0 || params.size in ['primary', 'replica']
    message: There must be at least one compiler.
  - name: one_cd4pe
    guard: size(groups.cd4pe) == 1 || size(groups.cd4pe) == 0 && params.size != 'cd4pe' && size(groups.workers) == 0
    message: There must be one CD4PE host, not ${{ size(groups.cd4pe) }}.
  - name: one_role_each
    guard: >-
      cel.bind(names, (groups.primary + groups.replica + groups.compilers + groups.cd4pe + groups.workers).map(host, host.name),
        names == names.distinct())
    message: A host can be in only one of the groups primary, replica, compilers, cd4pe and workers.
return:
  everyone: ${{ (groups.primary + groups.replica + groups.compilers + groups.cd4pe + groups.workers).map(host, host.name) }}
  others: ${{ (groups.replica + groups.compilers + groups.cd4pe + groups.workers).map(host, host.name) }}
  secondaries: ${{ (groups.replica + groups.compilers).map(host, host.name) }}
  # What ordinary agents talk to.
  front: "${{ size(groups.compilers) > 0 ? params.pe.balancer : groups.primary[0].name }}"
  # For `puppet infrastructure`. Behind a balancer, agents already have the right server.
  topology: "${{ size(groups.compilers) > 0 ? ['--topology', 'mono-with-compile', '--skip-agent-config'] : ['--topology', 'mono'] }}"
