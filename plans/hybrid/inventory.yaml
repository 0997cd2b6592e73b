# The plan fills these groups from Terraform's states. This file says only how to log in to each.
groups:
  - name: web
    config: {ssh: {user: debian}}
  - name: adopted
    config: {ssh: {user: debian}}
  - name: databases
    config: {ssh: {user: debian}}
