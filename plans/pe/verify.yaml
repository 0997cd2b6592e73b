starter: 1
description: Check the estate's health
steps:
  - name: settings
    plan: settings.yaml
  - name: hosts
    plan: steps/hosts.yaml
    parameters: {pe: &pe "${{ steps.settings.value }}"}
  - name: verify
    plan: steps/verify.yaml
    parameters: {pe: *pe, hosts: "${{ steps.hosts.value }}"}
