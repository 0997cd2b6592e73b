starter: 1
description: Work out every agent's files, and the policies and tokens, touching no host
parameters:
  consul: {type: Hash}
steps:
  - name: members
    eval: "params.consul.agents.transformMap(group, settings, groups[group].transformMapEntry(i, host, {host.name: true}))"

  - name: own
    description: By host, the settings of `all`, of its other groups in order of name, and its own
    eval: >-
      (groups.servers + groups.clients).transformMapEntry(i, host, {host.name: merge(
        [{'config': {'node_name': host.name.split('.')[0]}, 'services': {}, 'checks': {}, 'watches': {}}]
        + params.consul.agents.map(group, group).sortBy(group, group == 'all' ? '' : group)
            .filter(group, host.name in steps.members.value[group])
            .map(group, params.consul.agents[group])
        + [host.vars.?consul.orValue({})]
      )})

  - name: nodes
    eval: steps.own.value.map(host, steps.own.value[host].config.node_name)

  - name: node_names
    guard: steps.nodes.value.distinct() == steps.nodes.value && steps.nodes.value.all(node, node.matches('^[\\w-]+$'))
    message: Each host needs a node name of its own, of letters, digits and hyphens. Set config.node_name in its `consul` var

  - name: fixed_keys
    guard: >-
      steps.own.value.all(host, own, !own.config.?ports.?http.hasValue() &&
        !sets.intersects(own.config.map(key, key), ['server', 'datacenter', 'data_dir', 'pid_file', 'encrypt']))
    message: A config cannot set server, datacenter, data_dir, pid_file, encrypt or ports.http. Use the inventory and the other settings

  - name: access
    plan: access.yaml
    parameters:
      consul: ${{ params.consul }}
      nodes: ${{ steps.nodes.value }}
      services: >-
        ${{ steps.own.value.transformList(host, own, own.services.transformList(id, service, service.?name.orValue(id)))
          .flatten().distinct() }}

  - name: agents
    plan: agents.yaml
    parameters: {consul: "${{ params.consul }}", own: "${{ steps.own.value }}", secrets: "${{ steps.access.value.secrets }}"}
return:
  agents: ${{ steps.agents.value }}
  policies: ${{ steps.access.value.policies }}
  tokens: ${{ steps.access.value.tokens }}
