starter: 1
description: Have Puppet Server running on its present settings
parameters:
  targets: {type: TargetSpec}
steps:
  - name: service
    targets: ${{ params.targets }}
    run_as: root
    timeout: 30m
    steps:
      - name: start
        command: update-rc.d puppetserver defaults && update-rc.d puppetserver enable && service puppetserver start
        unless: service puppetserver status

      # The server writes its restart file when it has started. The lock leaves the other servers serving.
      - name: restart
        command: service puppetserver restart
        unless: >-
          test -z "$(find /etc/default/puppetserver /etc/puppet/puppet.conf /etc/puppet/puppetserver/*.d
          /var/lib/puppet/ssl/certs/${{ target.name }}.pem -type f -cnewer /run/puppetserver/restart)"
        lock: restart

  - name: healthy
    plan: ../../common/wait_for_server.yaml
    parameters: {targets: "${{ params.targets }}", ssldir: /var/lib/puppet/ssl}
