starter: 1
description: The policies and tokens of the settings, and one of each for every node and service
parameters:
  consul: {type: Hash}
  nodes: {type: "Array[String[1]]"}
  services: {type: "Array[Pattern[/^[\\w-]+$/]]"}
steps:
  - name: own_names
    guard: >-
      !(params.consul.policies.map(name, name) + params.consul.tokens.map(name, name))
        .exists(name, name.matches('^(node-|service-|starter$|global-management$)'))
    message: Names that start with node- or service-, and the names starter and global-management, are taken

  - name: generated
    eval: >-
      merge(
        params.nodes.transformMapEntry(i, node, {'node-' + node: {
          'node': {node: {'policy': 'write'}}, 'service_prefix': {'': {'policy': 'read'}}
        }}),
        params.services.transformMapEntry(i, service, {'service-' + service: {'service': {service: {'policy': 'write'}}}}))

  - name: policies
    eval: merge(params.consul.policies, steps.generated.value)

  - name: tokens
    eval: merge(params.consul.tokens, steps.generated.value.transformMap(name, rules, [name]))

  - name: known_policies
    for_each: ${{ params.consul.tokens }}
    guard: item.value.all(policy, policy in steps.policies.value || policy == 'global-management')
    message: The token ${{ item.key }} names a policy that is not in settings.yaml

  - name: known_default
    guard: params.consul.default_token == null || params.consul.default_token in params.consul.tokens
    message: default_token must be one of the tokens in settings.yaml

  - name: secrets
    plan: token_secrets.yaml
    parameters: {names: "${{ steps.tokens.value.map(name, name) }}"}
return:
  secrets: ${{ steps.secrets.value }}
  # Every token also gets the empty policy `starter`, by which the plan finds its own.
  policies: >-
    ${{ merge(steps.policies.value, {'starter': ''}).transformMap(name, rules, {
      'Name': name, 'Description': 'Kept by starter', 'Rules': type(rules) == string ? rules : json.encode(rules)
    }) }}
  tokens: >-
    ${{ steps.tokens.value.transformMap(name, policies, {
      'AccessorID': uuid(name), 'SecretID': steps.secrets.value[name], 'Description': name,
      'Policies': (policies + ['starter']).map(policy, {'Name': policy})
    }) }}
