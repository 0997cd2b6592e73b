timing: 3564
hosts:
    - {id: 3, groups: a}
steps:
    - {id: 1, targets: a}
rounds:
    - {edits: [{do: back up store}]}
    - {edits: [{do: redo, step: 1}, {do: replace machine, host: 3}], fail: [{step: 1}]}
    - {}
    - {edits: [{do: restore store}]}
