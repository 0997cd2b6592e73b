starter: 1
description: Let new compilers and a new replica reach PostgreSQL before they have reported
parameters:
  targets: {type: "Array[String]"}
steps:
  - name: joined
    command: systemctl is-active --quiet pe-puppetdb
    targets: ${{ params.targets }}
    success: result.exit_code in [0, 3, 4]
    changed: "false"
    idempotent: true

  - name: list_hosts
    script: ../files/database-hosts.sh
    arguments: ["${{ json.encode([groups.primary[0].name] + params.targets) }}"]
    targets: primary
    when: steps.joined.results.exists(r, r.exit_code != 0)
    idempotent: true
