starter: 1
description: Destroy the lab's estate, and build it again in the same shape, as far as an agent's run
steps:
  - name: shape
    terraform: output
    dir: terraform

  - name: destroy
    plan: destroy.yaml

  - name: build
    plan: plan.yaml
    parameters:
      machines: ${{ steps.shape.outputs.?roles.orValue({}) }}
return: ${{ steps.build.value }}
