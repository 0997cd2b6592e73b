starter: 1
description: Add a compiler. This is plan.yaml, so it also applies any other change to the settings or the code
parameters:
  name:
    type: Optional[String[1]]
    default: null
    description: The new lab machine's short name. With an inventory, add the host to its group compilers instead
steps:
  - name: named
    guard: (params.name != null) == (size(groups.all) == 0)
    message: In the lab, give name=compiler-4 or the like. With an inventory, list the new host there and give no name

  - name: build
    plan: plan.yaml
    parameters:
      add: "${{ params.name != null ? {'compilers': [params.name]} : {} }}"
