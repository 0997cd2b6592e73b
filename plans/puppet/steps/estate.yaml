starter: 1
description: Bring every host to its role
parameters:
  master: {type: "String[1]"}
  standby: {type: "Array[String[1]]"}
  reissue: {type: Boolean}
  agents: {type: Boolean, default: true, description: Whether to enrol and run the agents too}
  adopt: {type: "Optional[String[1]]", default: null, description: A folder on the master with a CA to take over}
steps:
  - name: servers
    eval: params.standby + groups.compilers.map(host, host.name)

  - name: configure_master
    plan: configure.yaml
    parameters: {targets: "${{ params.master }}", role: master}

  - name: ca
    plan: ca.yaml
    parameters: {master: "${{ params.master }}", adopt: "${{ params.adopt }}"}

  - name: start_master
    redo_with: ca
    plan: serve.yaml
    parameters: {targets: "${{ params.master }}"}

  - name: install_balancer
    needs: []
    package: [haproxy, socat]
    options: [--no-install-recommends]
    start_services: false
    targets: balancer
    run_as: root

  - name: balancer
    needs: [start_master, install_balancer]
    plan: balancer.yaml
    parameters:
      master: ${{ params.master }}
      compilers: ${{ groups.compilers.map(host, host.name) }}

  - name: configure_servers
    needs: [servers]
    plan: configure.yaml
    parameters: {targets: "${{ steps.servers.value }}", role: server}

  - name: certify_servers
    needs: [balancer, configure_servers]
    redo_with: ca
    plan: certify.yaml
    parameters:
      targets: ${{ steps.servers.value }}
      master: ${{ params.master }}
      grants: "${{ steps.servers.value.transformMapEntry(_, name, {name: {'alt_names': [groups.balancer[0].name]}}) }}"
      reissue: ${{ params.reissue }}

  - name: start_servers
    redo_with: ca
    plan: serve.yaml
    parameters: {targets: "${{ steps.servers.value }}"}

  - name: agents
    needs: [balancer]
    when: params.agents && size(groups.agents) > 0
    redo_with: ca
    plan: agents.yaml
    parameters: {targets: agents, master: "${{ params.master }}", reissue: "${{ params.reissue }}"}

  - name: share_ca
    needs: [certify_servers, agents]
    redo_with: [certify_servers, agents]
    plan: share_ca.yaml
    parameters: {master: "${{ params.master }}", standby: "${{ params.standby }}"}

  - name: compilers_in_pool
    needs: [start_servers]
    plan: pool.yaml
    parameters: {until: up, servers: compilers}

  - name: run_agents
    needs: [compilers_in_pool, share_ca]
    when: params.agents && size(groups.agents) > 0
    plan: ../../common/run_agent.yaml
    parameters: {targets: agents}
