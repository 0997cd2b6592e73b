starter: 1
description: Restart the agents whose config has changed, and reload those whose services, checks or watches have
parameters:
  consul: {type: Hash}
  agents: {type: Hash}
steps:
  - name: pending
    plan: pending.yaml
    parameters: &consul {consul: "${{ params.consul }}"}

  - name: due
    eval: >-
      cel.bind(restart, params.consul.restart_on_change ? steps.pending.value.restart : [], {
        'servers': groups.servers.map(host, host.name).filter(name, name in restart),
        'clients': groups.clients.map(host, host.name).filter(name, name in restart),
        'reload': (steps.pending.value.restart + steps.pending.value.reload).filter(name, !(name in restart))
      })

  - name: servers
    when: size(steps.due.value.servers) > 0
    plan: roll.yaml
    parameters: {<<: *consul, agents: "${{ params.agents }}", servers: "${{ steps.due.value.servers }}"}

  - name: clients
    when: size(steps.due.value.clients) > 0
    targets: ${{ steps.due.value.clients }}
    batch: 25%
    steps:
      - {name: restart, service: consul, state: restarted}
      - {name: joined, plan: joined.yaml, parameters: *consul}

  - name: reload
    when: size(steps.due.value.reload) > 0
    targets: ${{ steps.due.value.reload }}
    steps:
      - name: request
        description: Unlike a signal, this says whether it worked
        http: ${{ params.consul.api }}/agent/reload
        method: PUT
        headers: ${{ params.consul.as_admin }}
      - name: note
        command: touch /run/consul.loaded
return:
  restarted: "${{ (steps.servers.value != null ? steps.servers.value : []) + steps.due.value.clients }}"
  reloaded: ${{ steps.due.value.reload }}
  awaiting_restart: "${{ params.consul.restart_on_change ? [] : steps.pending.value.restart }}"
