starter: 1
description: Send agents through the balancer, and PE's own hosts straight to the primary
parameters:
  pe: {type: Hash}
  front: {type: String}
steps:
  - name: read
    script: ../files/as-admin.sh
    arguments: [GET, 4433/classifier-api/v1/groups]
    env_vars: ${{ params.pe.as_admin }}
    targets: primary
    changed: "false"
    idempotent: true

  - name: group
    eval: >-
      steps.read.value.filter(group, group.name.startsWith('PE ')).transformMapEntry(_, group, {group.name: group})

  - name: pool_address
    script: ../files/as-admin.sh
    arguments: [POST, "4433/classifier-api/v1/groups/${{ steps.group.value['PE Master'].id }}"]
    stdin: "${{ json.encode({'config_data': {'pe_repo': {'compile_master_pool_address': params.front}}}) }}"
    env_vars: ${{ params.pe.as_admin }}
    targets: primary
    when: steps.group.value['PE Master'].?config_data.pe_repo.compile_master_pool_address.orValue('') != params.front
    idempotent: true

  # Only the first server is compared, since enabling a replica adds a second.
  - name: servers
    for_each:
      PE Agent: ${{ params.front }}
      PE Infrastructure Agent: ${{ groups.primary[0].name }}
    script: ../files/as-admin.sh
    arguments: [POST, "4433/classifier-api/v1/groups/${{ steps.group.value[item.key].id }}"]
    stdin: >-
      ${{ json.encode({'classes': {'puppet_enterprise::profile::agent': {
        'server_list': [item.value + ':8140'],
        'primary_uris': ['https://' + item.value + ':8140'],
        'pcp_broker_list': [item.value + ':8142']
      }}}) }}
    env_vars: ${{ params.pe.as_admin }}
    targets: primary
    when: steps.group.value[item.key].classes[?'puppet_enterprise::profile::agent'].server_list[0].orValue('') != item.value + ':8140'
    idempotent: true

  # Until it is provisioned, PE would take the replica for an ordinary agent and send it to the balancer.
  - name: pin_replica
    script: ../files/as-admin.sh
    arguments: [POST, "4433/classifier-api/v1/groups/${{ steps.group.value['PE Infrastructure Agent'].id }}/pin"]
    stdin: "${{ json.encode({'nodes': [groups.replica[0].name]}) }}"
    env_vars: ${{ params.pe.as_admin }}
    targets: primary
    when: groups.replica.exists(host, !json.encode(steps.group.value['PE Infrastructure Agent'].rule).contains(json.encode(host.name)))
    idempotent: true
