starter: 1
description: After signing or revoking by hand, update the compilers' revocation list and the standby's copy of the CA
steps:
  - name: hosts
    plan: steps/hosts.yaml

  - name: one_ca
    plan: steps/one_ca.yaml

  - name: share_ca
    plan: steps/share_ca.yaml
    parameters: {master: "${{ steps.hosts.value.master }}", standby: "${{ steps.hosts.value.standby }}"}
