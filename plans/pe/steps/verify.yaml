starter: 1
description: Check the estate's health, changing nothing
parameters:
  pe: {type: Hash}
  hosts: {type: Hash}
steps:
  - name: services
    plan: running.yaml
    parameters: {names: "${{ [groups.primary[0].name] + params.hosts.secondaries }}"}

  - name: front
    needs: []
    command: curl -fsS --retry 12 --retry-delay 5 --retry-connrefused --cacert /etc/puppetlabs/puppet/ssl/certs/ca.pem https://${{ params.hosts.front }}:8140/status/v1/simple
    targets: primary
    changed: "false"
    idempotent: true

  - name: connected
    needs: []
    plan: connected.yaml
    parameters: {pe: "${{ params.pe }}", names: "${{ params.hosts.everyone }}"}

  - name: scheduled
    needs: []
    command: systemctl is-active puppet
    targets: ${{ params.hosts.everyone }}
    changed: "false"
    idempotent: true

  - name: cd4pe
    needs: []
    command: curl -fsS -o /dev/null --cacert ${{ params.pe.cd4pe_certificate }} https://${{ target.name }}/cd4pe/api/openapi.yaml
    targets: cd4pe
    when: size(groups.cd4pe) > 0
    changed: "false"
    idempotent: true

  - name: workers
    needs: []
    command: docker info
    targets: workers
    when: size(groups.workers) > 0
    changed: "false"
    idempotent: true
