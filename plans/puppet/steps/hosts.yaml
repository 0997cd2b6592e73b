starter: 1
description: Find the hosts and check the estate's shape, touching none of them
steps:
  - name: in_lab
    description: An inventory's hosts come first
    eval: size(groups.all) == 0

  - name: lab
    when: steps.in_lab.value
    steps:
      - name: master
        lookup: output.master
        <<: &lab_machines
          dir: ../terraform
          allow_empty: true
          target_mapping:
            name: name
            uri: uri
            config: {ssh: {private-key: private_key}}
            vars: {java_args: java_args, jrubies: jrubies}
      - {name: standby, lookup: output.standby, <<: *lab_machines}
      - {name: compilers, lookup: output.compilers, <<: *lab_machines}
      - {name: balancer, lookup: output.balancer, <<: *lab_machines}
      - {name: agents, lookup: output.agents, <<: *lab_machines}

  - name: one_master
    guard: size(groups.master) == 1
    message: Must specify exactly one master, not ${{ size(groups.master) }}

  - name: one_standby_at_most
    guard: size(groups.standby) <= 1
    message: Must specify one standby at most, not ${{ size(groups.standby) }}

  - name: one_balancer
    guard: size(groups.balancer) == 1
    message: Must specify exactly one balancer, not ${{ size(groups.balancer) }}

  - name: some_compilers
    guard: size(groups.compilers) > 0
    message: Must specify at least one compiler

  - name: one_role_each
    guard: >-
      cel.bind(names, (groups.master + groups.standby + groups.compilers + groups.balancer).map(host, host.name),
        size(names.distinct()) == size(names) && !groups.agents.exists(agent, agent.name in names))
    message: A host may be in only one of the groups master, standby, compilers, balancer and agents
return:
  lab: ${{ steps.in_lab.value }}
  master: ${{ groups.master[0].name }}
  standby: ${{ groups.standby.map(host, host.name) }}
