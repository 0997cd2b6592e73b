starter: 1
description: Try the manifests on every host, ask, and apply them in batches
parameters:
  targets:
    type: TargetSpec
    description: Hosts or groups from the inventory
steps:
  - name: rehearse
    apply: manifests
    noop: true
    targets: ${{ params.targets }}
    run_as: root

  - name: behind
    eval: steps.rehearse.results.filter(r, r.pending).map(r, r.target.name)

  - name: roll_out
    when: size(steps.behind.value) > 0
    steps:
      - name: confirm
        approve: >-
          Change ${{ steps.behind.value.join(', ') }}?
          `starter logs ${{ run.id }} --step rehearse` shows the diffs.

      - name: apply
        apply: manifests
        targets: ${{ steps.behind.value }}
        run_as: root
        batch: 25%
        idempotent: true
return: ${{ steps.behind.value }}
