# Copy this to inventory.yaml to use your own hosts in place of the lab.
# Agents join the servers by name, so those names must resolve on every host, unless they have an `address`.
config:
  ssh:
    user: admin                      # needs sudo
    private-key: ~/.ssh/id_ed25519
groups:
  - name: servers
    targets:
      - consul-1.example.com
      - consul-2.example.com
      - name: consul-3.example.com
        vars: {address: 10.0.0.13}   # needed on a host with several private addresses, or none
  - name: clients
    targets:                         # or []
      - name: db-1.example.com
        vars:
          consul:                    # shaped like an entry of `agents` in settings.yaml, and stronger
            config: {node_meta: {rack: b}}
    groups:
      - name: web
        targets: [web-1.example.com, web-2.example.com]
