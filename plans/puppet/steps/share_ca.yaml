starter: 1
description: Bring the compilers' revocation list and the standby's copy of the CA up to date
parameters:
  master: {type: "String[1]"}
  standby: {type: "Array[String[1]]"}
  compilers: {type: "Array[String[1]]", default: [compilers]}
steps:
  - name: revocations
    plan: revocations.yaml
    parameters:
      targets: ${{ params.standby + params.compilers }}
      master: ${{ params.master }}

  - name: standby
    needs: []
    when: size(params.standby) > 0
    copy: /etc/puppet/puppetserver/ca
    from: ${{ params.master }}
    destination: /etc/puppet/puppetserver/standby-ca
    purge: true
    targets: ${{ params.standby }}
    run_as: root
    lock: ${{ params.master }}
