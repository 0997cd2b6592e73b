starter: 1
description: Restart the compilers one at a time, while the others serve
parameters:
  targets: {type: TargetSpec, default: compilers}
steps:
  - name: hosts
    plan: steps/hosts.yaml

  - name: roll
    targets: ${{ params.targets }}
    batch: 1
    run_as: root
    steps:
      - name: is_a_compiler
        guard: targets[0].name in groups.compilers.map(host, host.name)
        message: ${{ targets[0].name }} is not behind the balancer

      - name: drain
        description: Only if another compiler is healthy
        script: scripts/pool.sh
        arguments: [drain, "${{ target.name }}"]
        run_on: balancer
        idempotent: true

      - name: idle
        plan: steps/pool.yaml
        parameters: {until: idle, servers: "${{ targets[0].name }}"}
        redo_with: drain

      - name: restart
        service: puppetserver
        state: restarted
        idempotent: true
        timeout: 30m

      - name: healthy
        plan: ../common/wait_for_server.yaml
        parameters: {targets: "${{ targets[0].name }}", ssldir: /var/lib/puppet/ssl}

      # After a failure too: the health check keeps a broken compiler out of service.
      - name: put_back
        script: scripts/pool.sh
        arguments: [ready, "${{ target.name }}"]
        run_on: balancer
        idempotent: true
        always: true
        undoes: drain

      - name: in_pool
        needs: [healthy, put_back]
        plan: steps/pool.yaml
        parameters: {until: up, servers: "${{ targets[0].name }}"}
