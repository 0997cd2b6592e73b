timing: 1618
hosts:
    - {id: 1, groups: a}
    - {id: 2, groups: a}
    - {id: 3, groups: a}
steps:
    - {id: 1, file: true, targets: a}
    - {id: 2, targets: a, on_change: 1, handler: true}
    - {id: 3, targets: a, items: xy, steps: [{id: 7, file: true}, {id: 8, on_change: 7, handler: true}]}
rounds:
    - {kill: 89}
    - {edits: [{do: remove item, step: 3}]}
