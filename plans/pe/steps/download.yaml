starter: 1
description: Put the installer on the primary
parameters:
  pe: {type: Hash}
steps:
  - name: installer
    script: ../files/download.sh
    arguments:
      - ${{ params.pe.downloads }}/${{ params.pe.version }}/puppet-enterprise-${{ params.pe.version }}-${{ params.pe.platform }}.tar.gz
      - ${{ params.pe.sha256 }}
      - /opt/pe-installer/${{ params.pe.version }}
    targets: primary
    unless: test -d /opt/pe-installer/${{ params.pe.version }}
    timeout: 30m
