starter: 1
description: The config of all agents and of each role, before the user's is merged into it
parameters:
  consul: {type: Hash}
  default_token: {type: String}
steps:
  - name: peers
    eval: groups.servers.map(host, host.vars.?address.orValue(host.name)).sort()
# Releases from 1.11 on have newer names for `master` and the TLS keys, and still take these.
return:
  all:
    datacenter: ${{ params.consul.datacenter }}
    data_dir: ${{ params.consul.data_dir }}
    pid_file: ${{ params.consul.data_dir }}/agent.pid
    disable_update_check: true
    enable_local_script_checks: true
    retry_join: ${{ steps.peers.value }}
    retry_interval: 5s
    ports: {http: "${{ params.consul.http_port }}"}

    encrypt: ${{ params.consul.gossip_key }}
    ca_file: ${{ params.consul.config_dir }}/tls/ca.pem
    cert_file: ${{ params.consul.config_dir }}/tls/agent.pem
    key_file: ${{ params.consul.config_dir }}/tls/agent-key.pem
    verify_incoming: true
    verify_outgoing: true
    verify_server_hostname: true
    acl: {enabled: true, default_policy: deny, tokens: {default: "${{ params.default_token }}"}}

  server:
    server: true
    bootstrap_expect: ${{ size(steps.peers.value) }}
    # An election then ends well within the time for which agents hold requests.
    performance: {raft_multiplier: 1}
    # The first leader bootstraps the ACLs with this, so there is no one-time answer to lose.
    acl: {tokens: {master: "${{ params.consul.management_token }}"}}

  client:
    server: false
