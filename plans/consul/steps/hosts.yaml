starter: 1
description: Find the hosts, making lab machines if there is no inventory
steps:
  - name: lab
    when: size(groups.all) == 0
    steps:
      - {name: provision, terraform: apply, dir: ../terraform}
      - {name: servers, lookup: output.servers, dir: ../terraform}
      - {name: clients, lookup: output.clients, dir: ../terraform, allow_empty: true}

  - name: enough_servers
    guard: size(groups.servers) == 1 || size(groups.servers) >= 3
    message: There must be one server, or at least three, not ${{ size(groups.servers) }}

  - name: one_role_each
    guard: "!sets.intersects(groups.servers.map(host, host.name), groups.clients.map(host, host.name))"
    message: A host cannot be both a server and a client
