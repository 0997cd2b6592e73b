starter: 1
description: Provision the replica, and enable it
parameters:
  pe: {type: Hash}
  topology: {type: "Array[String]"}
steps:
  - name: connected
    plan: connected.yaml
    parameters: {pe: "${{ params.pe }}", names: ["${{ groups.replica[0].name }}"]}

  - name: find_keys
    command: find /etc/puppetlabs/console-services/conf.d/secrets /etc/puppetlabs/orchestration-services/conf.d/secrets -name '*keys.json'
    targets: primary
    changed: "false"
    idempotent: true

  - name: copy_keys
    for_each: ${{ steps.find_keys.stdout.trim().split('\n') }}
    copy: ${{ item }}
    from: primary
    destination: ${{ item }}
    mode: "0600"
    targets: replica
    # An enabled replica is not provisioned again just because its PuppetDB is down.
    unless: &provisioned >-
      /opt/puppetlabs/bin/puppet config print server_list --section agent | grep -qF ${{ groups.replica[0].name }}:8140 ||
      curl -fsS --cacert /etc/puppetlabs/puppet/ssl/certs/ca.pem https://${{ groups.replica[0].name }}:8081/status/v1/simple

  # Never retried unasked: its orchestrator job can outlive a failed command.
  - name: provision
    script: ../files/as-admin.sh
    arguments: [puppet, infrastructure, provision, replica, "${{ groups.replica[0].name }}", --token-file, /root/.puppetlabs/token]
    env_vars: ${{ params.pe.as_admin }}
    targets: primary
    unless: *provisioned
    timeout: 75m

  - name: running
    plan: running.yaml
    parameters: {names: ["${{ groups.replica[0].name }}"]}

  - name: enable
    script: ../files/as-admin.sh
    arguments: [puppet, infrastructure, enable, replica, "${{ groups.replica[0].name }}", --yes, --token-file, /root/.puppetlabs/token, "${{ params.topology }}"]
    env_vars: ${{ params.pe.as_admin }}
    targets: primary
    unless: /opt/puppetlabs/bin/puppet config print server_list --section agent | grep -qF ${{ groups.replica[0].name }}:8140
    timeout: 30m
