starter: 1
description: Restart servers one at a time, the leader last, keeping a quorum
parameters:
  consul: {type: Hash}
  agents: {type: Hash}
  servers: {type: "Array[String[1], 1]"}
steps:
  - name: snapshot
    command: umask 077 && ${{ params.consul.binary }} snapshot save ${{ params.consul.data_dir }}.before-restart.snap
    env_vars: &as_admin_cli
      CONSUL_HTTP_ADDR: 127.0.0.1:${{ params.consul.http_port }}
      CONSUL_HTTP_TOKEN: ${{ params.consul.management_token }}
    targets: &one_server ${{ groups.servers[0] }}

  - name: health
    http: &health ${{ params.consul.api }}/operator/autopilot/health
    headers: &as_admin ${{ params.consul.as_admin }}
    success: result.status_code in [200, 429] && result.value.Servers.exists(server, server.Leader)
    retry: &patiently {attempts: 120, delay: 1s}
    targets: *one_server

  - name: order
    description: The unhealthy first, since nobody else can go until they are back
    eval: >-
      params.servers.sortBy(host,
        cel.bind(seen, steps.health.value.Servers.filter(server, server.Name == params.agents[host].node && server.Healthy),
          size(seen) == 0 ? 0 : seen[0].Leader ? 2 : 1))

  - name: each
    targets: ${{ steps.order.value }}
    batch: 1
    steps:
      - name: hand_over
        when: size(groups.servers) > 1
        steps:
          - name: others_healthy
            http: *health
            headers: *as_admin
            success: >-
              result.status_code in [200, 429] &&
              cel.bind(others, result.value.Servers.filter(server, server.Name != params.agents[target.name].node),
                size(others) >= size(groups.servers) - 1 && others.all(server, server.Healthy && server.Voter))
            retry: *patiently
          - name: leave
            description: The other agents stop sending it requests, and it answers those that it has
            command: ${{ params.consul.binary }} leave
            env_vars: *as_admin_cli

      - name: restart
        service: consul
        state: restarted

      - name: joined
        plan: joined.yaml
        parameters: {consul: "${{ params.consul }}"}
return: ${{ steps.order.value }}
