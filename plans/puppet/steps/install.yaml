starter: 1
description: Install Debian packages, leaving their services stopped
parameters:
  targets: {type: TargetSpec}
  packages: {type: "Array[String[1], 1]"}
steps:
  - name: apt
    script: ../scripts/install.sh
    arguments: ${{ params.packages }}
    targets: ${{ params.targets }}
    run_as: root
    unless: test "$(dpkg-query -W -f '${db:Status-Status}\n' ${{ params.packages }} 2>&1 | sort -u)" = installed
    retry: {attempts: 10, delay: 15s, when: "result.stderr.contains('Could not get lock')"}
