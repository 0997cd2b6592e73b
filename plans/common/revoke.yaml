starter: 1
description: Revoke a certificate and free its name
parameters:
  certname: {type: "String[1]"}
  ca: {type: "String[1]", description: The host of the CA}
steps:
  # Exit status 24 says that it has removed a request, which there was no need to revoke.
  - name: clean
    command: PATH=$PATH:/opt/puppetlabs/bin puppetserver ca clean --certname ${{ params.certname }}
    unless: PATH=$PATH:/opt/puppetlabs/bin puppetserver ca list --certname ${{ params.certname }} --format json | grep -q '"missing"'
    success: result.exit_code in [0, 24]
    targets: ${{ params.ca }}
    run_as: root
    lock: ${{ params.ca }}
