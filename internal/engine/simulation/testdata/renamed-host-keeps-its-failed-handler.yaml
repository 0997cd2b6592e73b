timing: 5535
hosts:
    - {id: 1, groups: ab}
steps:
    - {id: 5, targets: a}
    - {id: 6, targets: a, always: true, steps: [{id: 7, file: true}, {id: 8, on_change: 7, handler: true}]}
rounds:
    - {fail: [{step: 8}, {step: 5}]}
    - {edits: [{do: rename host, host: 1}]}
