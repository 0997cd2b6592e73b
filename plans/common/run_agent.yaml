starter: 1
description: Run Puppet once, and return the names of the hosts where it made changes
parameters:
  targets: {type: TargetSpec}
steps:
  # Exit status 2 is a run that made changes, 4 and 6 had failures, and 1 is no run at all.
  - name: puppet
    command: PATH=$PATH:/opt/puppetlabs/bin puppet agent -t --color false --waitforlock 10 --maxwaitforlock 600
    env_vars: {HOME: /root, LANG: C.UTF-8}
    targets: ${{ params.targets }}
    run_as: root
    success: result.exit_code in [0, 2]
    changed: result.exit_code == 2
    idempotent: true
    timeout: 30m
    retry:
      attempts: 3
      delay: 15s
      when: >-
        result.exit_code in [4, 6] || (result.stdout + result.stderr).matches(
        'already in progress|maxwaitforlock|Connection refused|Connection reset|Error 503')
return: ${{ steps.puppet.results.filter(r, r.changed).map(r, r.target.name) }}
