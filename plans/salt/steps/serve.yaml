starter: 1
description: Start the minions, and restart those whose config or program is newer than their last start
steps:
  - name: current
    command: >-
      newer=$(find -L /etc/salt/minion.d/starter.conf "$(command -v salt-minion)" -cnewer /var/lib/salt-minion.started)
      && test -z "$newer"
    success: "true"
    changed: "false"

  - name: forget_master
    description: The minion asks again, and takes only a key with the fingerprint in its config
    when: &behind steps.current.on[target.name].exit_code != 0
    command: rm -f /etc/salt/pki/minion/minion_master.pub

  - name: restart
    when: *behind
    service: salt-minion
    state: restarted

  - name: note
    when: *behind
    command: touch /var/lib/salt-minion.started

  - name: service
    service: salt-minion
    state: started
    enabled: true
