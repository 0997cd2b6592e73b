starter: 1
description: Take compilers out of the balancer, by turning its health checks away
parameters:
  pe: {type: Hash}
  targets: {type: TargetSpec}
steps:
  - name: refuse_probes
    script: ../files/probes.sh
    arguments: [refuse, "${{ params.pe.probe_ranges.join(',') }}"]
    targets: ${{ params.targets }}
    idempotent: true

  - name: noticed
    wait: ${{ params.pe.probe_time }}

  # Connections to the broker, on 8142, never end; their agents reconnect.
  - name: idle
    command: ss -Htn state established '( sport = :8140 )'
    targets: ${{ params.targets }}
    success: result.exit_code == 0 && result.stdout == ''
    retry: {attempts: 60, delay: 5s}
    changed: "false"
    idempotent: true
