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
        service: puppetserver
        state: started
        enabled: true

      # The server writes its restart file when it has started. The lock leaves the other servers serving.
      - name: restart
        service: puppetserver
        state: restarted
        unless: >-
          test -z "$(find /etc/default/puppetserver /etc/puppet/puppet.conf /etc/puppet/puppetserver/*.d
          /var/lib/puppet/ssl/certs/${{ target.name }}.pem -type f -cnewer /run/puppetserver/restart)"
        lock: restart

  - name: healthy
    plan: ../../common/wait_for_server.yaml
    parameters: {targets: "${{ params.targets }}", ssldir: /var/lib/puppet/ssl}
