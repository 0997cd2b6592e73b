timing: 13189
hosts:
    - {id: 1, groups: a}
    - {id: 2, groups: a}
steps:
    - {id: 6, targets: a, batch: 2, steps: [{id: 9}, {id: 10, batch: 1, steps: [{id: 11}, {id: 12, undoes: 11}]}]}
rounds:
    - {fail: [{step: 12}]}
    - {edits: [{do: reverse hosts}]}
