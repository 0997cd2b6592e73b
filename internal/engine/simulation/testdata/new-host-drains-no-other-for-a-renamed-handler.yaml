timing: 27725
hosts:
  - {id: 1, groups: ab}
steps:
  - {id: 1, targets: a}
  - {id: 4, file: true, targets: a}
  - {id: 5, targets: a, on_change: 4, handler: true}
  - {id: 2, targets: a, undoes: 1}
  - {id: 21, targets: a}
rounds:
  - {fail: [{step: 21}]}
  - {edits: [{do: add host, host: 2, text: a}, {do: rename step, step: 5}]}
