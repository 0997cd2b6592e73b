timing: 5901
hosts:
    - {id: 1, groups: b}
    - {id: 2, groups: b}
steps:
    - {id: 2, targets: b}
    - {id: 5, targets: b, batch: 1}
    - {id: 6, targets: b, steps: [{id: 8}]}
    - {id: 3, targets: b, undoes: 2}
rounds:
    - {kill: 38}
    - {edits: [{do: remove step, step: 3}], kill: 20}
    - {edits: [{do: remove step, step: 2}]}
