starter: 1
description: Upgrade these servers, in the order that PE requires
parameters:
  pe: {type: Hash}
  outdated: {type: "Array[String]"}
steps:
  - name: compilers
    eval: groups.compilers.map(host, host.name).filter(name, name in params.outdated)

  # An old PuppetDB must not write to the database while it is migrated.
  - name: stop_puppetdb
    command: systemctl stop pe-puppetdb
    targets: ${{ steps.compilers.value }}
    when: size(steps.compilers.value) > 0
    idempotent: true

  # The version file can be new although the installer has failed.
  - name: primary
    command: |
      touch /opt/pe-installer/upgrading &&
      /opt/pe-installer/${{ params.pe.version }}/puppet-enterprise-installer -y &&
      rm /opt/pe-installer/upgrading
    env_vars: {HOME: /root, LANG: C.UTF-8}
    targets: primary
    unless: grep -qxF ${{ params.pe.version }} /opt/puppetlabs/server/pe_build && test ! -e /opt/pe-installer/upgrading
    timeout: 3h

  # The installer starts the agent.
  - name: stop_agent
    plan: stop_agents.yaml
    parameters: {targets: primary}

  - name: converge
    plan: converge_primary.yaml

  # Exit status 11 is an upgrade that worked, with PuppetDB still catching up.
  - &upgrade
    name: upgrade_compilers
    script: ../files/as-admin.sh
    arguments: [puppet, infrastructure, upgrade, compiler, "${{ steps.compilers.value.join(',') }}", --token-file, /root/.puppetlabs/token]
    env_vars: ${{ params.pe.as_admin }}
    targets: primary
    when: size(steps.compilers.value) > 0
    success: result.exit_code in [0, 11]
    timeout: 3h

  - <<: *upgrade
    name: upgrade_replica
    arguments: [puppet, infrastructure, upgrade, replica, "${{ groups.replica[0].name }}", --token-file, /root/.puppetlabs/token]
    when: groups.replica.exists(host, host.name in params.outdated)
