timing: 8480
temporal: true
hosts:
    - {id: 2, groups: a}
steps:
    - {id: 1, sub_plan: true, targets: a, batch: 2, steps: [{id: 3}]}
rounds:
    - {kill: 10}
    - {edits: [{do: change input, step: 3}]}
