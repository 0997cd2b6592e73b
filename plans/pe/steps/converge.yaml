starter: 1
description: Run Puppet until a run changes nothing, three times at most
parameters:
  targets: {type: TargetSpec}
steps:
  - name: first
    plan: ../../common/run_agent.yaml
    parameters: {targets: "${{ params.targets }}"}

  - name: again
    command: /opt/puppetlabs/bin/puppet agent -t --color false --waitforlock 10 --maxwaitforlock 600
    env_vars: {HOME: /root, LANG: C.UTF-8}
    targets: ${{ params.targets }}
    when: target.name in steps.first.value
    retry: {attempts: 2, delay: 15s}
    changed: "false"
    idempotent: true
    timeout: 30m
