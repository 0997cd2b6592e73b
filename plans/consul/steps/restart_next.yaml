starter: 1
description: Restart one server that is due, once all others are healthy voters. The leader goes last
parameters:
  consul: {type: Hash}
  agents: {type: Hash}
steps:
  - name: pending
    plan: pending.yaml
    parameters: &consul {consul: "${{ params.consul }}"}
    targets: servers

  - name: nodes
    eval: >-
      {
        'all': groups.servers.map(host, params.agents[host.name].node),
        'due': steps.pending.value.restart.map(host, params.agents[host].node)
      }

  - name: health
    description: Wait until every server is fit, or all but one that is due anyway
    http: ${{ params.consul.api }}/operator/autopilot/health
    headers: ${{ params.consul.as_admin }}
    success: >-
      result.status_code in [200, 429] && result.value.Servers.exists(server, server.Leader) &&
      cel.bind(unfit, (steps.nodes.value.all + result.value.Servers.map(server, server.Name)).distinct()
          .filter(node, !result.value.Servers.exists(server, server.Name == node && server.Healthy && server.Voter)),
        size(unfit) == 0 || size(unfit) == 1 && unfit[0] in steps.nodes.value.due)
    retry: {attempts: 180, delay: 1s}

  - name: next
    description: The unfit one, or else a follower, or else the leader
    eval: >-
      steps.pending.value.restart.sortBy(host,
        cel.bind(fit, steps.health.value.Servers.filter(server, server.Name == params.agents[host].node && server.Healthy && server.Voter),
          size(fit) == 0 ? 0 : fit[0].Leader ? 2 : 1)
      ).transformList(place, host, place == 0, host)

  - name: server
    when: size(steps.next.value) > 0
    targets: ${{ steps.next.value }}
    steps:
      - name: leave
        description: The other agents stop sending it requests, and it answers those that it has
        when: size(groups.servers) > 1
        command: ${{ params.consul.binary }} leave
        env_vars: ${{ params.consul.admin_env }}
      - name: restart
        service: consul
        state: restarted
      - name: joined
        plan: joined.yaml
        parameters: *consul
return: ${{ steps.next.value }}
