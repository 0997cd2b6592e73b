config:
  ssh:
    run-as: root
# Without this feature, `starter apply` installs Puppet where it is missing.
features: [puppet-agent]
groups:
  - name: web
    targets:
      - web-1.example.com
      - web-2.example.com
