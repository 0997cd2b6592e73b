# Copy this to inventory.yaml to use your own hosts in place of AWS.
# The keys of the bastion and of the hosts must be in ~/.ssh/known_hosts.
config:
  ssh:
    user: admin                      # needs sudo
    proxyjump: admin@bastion.example.com
groups:
  - name: master
    targets:
      - name: salt.example.com
        vars: {address: 10.0.0.10}   # how minions reach it; by default its name
  - name: minions                    # a name is the minion's id
    vars: {environment: develop}
    targets:
      - {name: api-1, uri: 10.0.0.21, vars: {roles: [api]}}
      - {name: mongo-1, uri: 10.0.0.22, vars: {roles: [mongo, backup]}}
