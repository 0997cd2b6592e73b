timing: 38554
hosts:
  - {id: 1, groups: a}
steps:
  - {id: 1, targets: a, steps: [{id: 7}, {id: 9, file: true}, {id: 10, on_change: 9}, {id: 8, always: true, undoes: 7}]}
rounds:
  - {edits: [{do: add host, host: 2, text: a}], fail: [{step: 10, host: 1}]}
  - {edits: [{do: replace machine, host: 1}]}
