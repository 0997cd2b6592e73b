starter: 1
description: Wait until every server votes, and the catalog has each agent with just its services
parameters:
  consul: {type: Hash}
  agents: {type: Hash}
steps:
  - name: servers
    http: ${{ params.consul.api }}/operator/autopilot/health
    headers: ${{ params.consul.as_admin }}
    success: >-
      result.status_code == 200 && groups.servers.all(host,
        result.value.Servers.exists(server, server.Name == params.agents[host.name].node && server.Voter))
    retry: &patiently {attempts: 180, delay: 1s}
    targets: ${{ groups.servers[0] }}

  - name: catalog
    http: ${{ params.consul.api }}/catalog/node/${{ params.agents[target.name].node }}
    headers: ${{ params.consul.as_admin }}
    success: >-
      result.status_code == 200 && result.value != null && sets.equivalent(params.agents[target.name].services,
        result.value.Services.transformList(id, service, service.Meta != null && service.Meta.?kept_by.hasValue(), id))
    retry: *patiently
