starter: 1
description: Run Puppet on the primary, and wait for any service that it restarts
steps:
  - name: exclusive
    lock: ${{ groups.primary[0].name }}
    steps:
      - name: puppet
        plan: converge.yaml
        parameters: {targets: primary}
      - name: serving
        plan: ../../common/wait_for_server.yaml
        parameters: {targets: primary}
