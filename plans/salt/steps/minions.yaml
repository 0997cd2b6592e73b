starter: 1
description: Have each minion running with its grains, and trusting only this master
parameters:
  salt: {type: Hash}
  master: {type: "Struct[{address => String[1], fingerprint => String[1]}]"}
steps:
  - name: plain_ids
    guard: size(groups.minions) > 0 && groups.minions.all(host, host.name.matches('^[A-Za-z0-9][\\w.-]*$'))
    message: There must be minions, named with letters, digits, dots and hyphens. Salt reads other characters as patterns

  - name: described
    guard: groups.minions.all(host, type(host.vars.?roles.orValue('')) == list && type(host.vars.?environment.orValue([])) == string)
    message: Each minion needs the vars `roles`, a list, and `environment`, a text

  - name: grains
    eval: "groups.minions.transformMapEntry(i, host, {host.name: {'roles': host.vars.roles, 'environment': host.vars.environment}})"

  - name: minion
    targets: minions
    run_as: root
    steps:
      - name: config
        description: Before the install, since some packages start the minion at once
        content: |
          ${{ json.encode({
            'id': target.name,
            'master': params.master.address,
            'master_finger': params.master.fingerprint,
            'rejected_retry': true,
            'grains': steps.grains.value[target.name]
          }) }}
        destination: /etc/salt/minion.d/starter.conf

      - name: present
        command: salt-minion --version | grep -wF ${{ params.salt.version }}
        success: "true"
        changed: "false"
        idempotent: true

      - name: lacking
        eval: steps.present.results.filter(r, r.exit_code != 0).map(r, r.target.name)

      - name: install
        when: size(steps.lacking.value) > 0
        targets: ${{ steps.lacking.value }}
        plan: install.yaml
        parameters: {salt: "${{ params.salt }}"}

      - name: serve
        redo_on_resume: true
        plan: serve.yaml
return: ${{ steps.grains.value }}
