starter: 1
description: Create the machines that the size calls for, and keep every one that exists in its role
parameters:
  pe: {type: Hash}
  size: {type: String}
  compilers: {type: "Optional[Integer]"}
  workers: {type: "Optional[Integer]"}
  primary: {type: String, default: server-1, description: "The primary's short name, if there is none yet"}
steps:
  - name: state
    terraform: output
    dir: ../terraform

  - name: roles
    eval: steps.state.outputs.?roles.orValue({})

  - name: have
    eval: >-
      ['primary', 'replica', 'compiler', 'cd4pe', 'worker'].transformMapEntry(_, role,
        {role: size(steps.roles.value.filter(name, steps.roles.value[name] == role))})

  - name: want
    eval: >-
      cel.bind(rank, ['primary', 'replica', 'compilers', 'cd4pe'].indexOf(params.size), {
        'primary': 1,
        'replica': rank >= 1 ? 1 : 0,
        'compiler': params.compilers != null ? params.compilers : rank >= 2 && steps.have.value.compiler == 0 ? 3 : steps.have.value.compiler,
        'cd4pe': rank >= 3 ? 1 : 0,
        'worker': params.workers != null ? params.workers : rank >= 3 && steps.have.value.worker == 0 ? 2 : steps.have.value.worker
      })

  - name: no_fewer
    guard: steps.want.value.compiler >= steps.have.value.compiler && steps.want.value.worker >= steps.have.value.worker
    message: The estate has more than that. remove.yaml takes a compiler or a worker away.

  - name: workers_have_cd4pe
    guard: steps.want.value.worker == 0 || steps.want.value.cd4pe + steps.have.value.cd4pe > 0
    message: Workers need CD4PE. Add size=cd4pe.

  # The two servers trade roles in a promotion, so a new replica takes whichever name is free.
  - name: added
    eval: >-
      steps.want.value.transformList(role, count, count > steps.have.value[role],
        (role == 'primary' ? [params.primary] : role == 'replica' ? ['server-2', 'server-1'] : lists.range(count).map(i, role + '-' + string(i + 1)))
          .filter(name, !(name in steps.roles.value)).slice(0, count - steps.have.value[role]).map(name, {name: role})
      ).flatten().transformMapEntry(_, entry, entry)

  - name: apply
    plan: apply.yaml
    parameters:
      pe: ${{ params.pe }}
      roles: ${{ merge(steps.roles.value, steps.added.value) }}
