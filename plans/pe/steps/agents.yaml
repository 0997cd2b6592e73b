starter: 1
description: Install the agent, point it at its server, and get it a certificate
parameters:
  targets: {type: TargetSpec}
  server: {type: String}
  alt_names: {type: "Array[String]", default: [], description: For the replica and the compilers}
  reissue: {type: Boolean}
steps:
  - name: trust
    plan: ../../common/trust_ca.yaml
    parameters:
      targets: &targets ${{ params.targets }}
      ca: &ca ${{ groups.primary[0].name }}
      reissue: ${{ params.reissue }}

  - name: install
    script: ../files/install-agent.sh
    arguments: >-
      ${{ [params.server, 'main:certname=' + target.name] +
        ((groups.replica + groups.compilers).exists(host, host.name == target.name) ? ['main:dns_alt_names=' + params.alt_names.join(',')] : []) +
        (groups.compilers.exists(host, host.name == target.name) ? ['extension_requests:pp_auth_role=pe_compiler'] : []) }}
    targets: *targets
    unless: test -x /opt/puppetlabs/bin/puppet
    retry: {attempts: 20, delay: 15s, when: "(result.stdout + result.stderr).contains('Could not get lock')"}
    timeout: 15m

  # The installer does not reconfigure an agent that was already there.
  - name: point
    command: /opt/puppetlabs/bin/puppet config set server ${{ params.server }} --section main
    targets: *targets
    unless: /opt/puppetlabs/bin/puppet config print server --section agent | grep -qxF ${{ params.server }}

  - name: sign
    plan: ../../common/sign.yaml
    parameters:
      targets: *targets
      ca: *ca
      alt_names: ${{ params.alt_names }}
      reissue: ${{ params.reissue }}
