starter: 1
description: Wait until the balancer sees servers healthy, without connections, or with another to take their place
parameters:
  servers: {type: TargetSpec}
  until: {type: "Enum[up, idle, spared]"}
steps:
  - name: balancer
    script: ../scripts/pool.sh
    arguments: ["${{ params.until }}", "${{ target.name }}"]
    targets: ${{ params.servers }}
    run_on: balancer
    run_as: root
    changed: "false"
    idempotent: true
    retry: {attempts: 150, delay: 2s}
