starter: 1
description: The files of one agent's config folder
parameters:
  consul: {type: Hash}
  own:
    type: >-
      Struct[{config => Hash, services => Hash[Pattern[/^[\w-]+$/], Hash],
        checks => Hash[Pattern[/^[\w-]+$/], Hash], watches => Hash[Pattern[/^[\w-]+$/], Hash]}]
  server: {type: Boolean}
  address: {type: String}
  secrets: {type: Hash, description: The tokens' secrets by name}
steps:
  - name: tls
    description: Only a server's certificate has the name that lets it act as one
    certificate: ${{ params.own.config.node_name }}
    authority: consul
    names:
      - "${{ params.server ? 'server' : 'client' }}.${{ params.consul.datacenter }}.${{ params.own.config.?domain.orValue('consul') }}"
      - localhost
      - 127.0.0.1

  - name: defaults
    plan: defaults.yaml
    parameters:
      consul: ${{ params.consul }}
      server: ${{ params.server }}
      address: ${{ params.address }}
      agent_token: ${{ params.secrets['node-' + params.own.config.node_name] }}
      default_token: "${{ params.consul.default_token == null ? '' : params.secrets[params.consul.default_token] }}"

  - name: definitions
    description: Each is a service, check or watch, with the name of its token
    eval: >-
      params.own.services.transformList(id, service, {'kind': 'service', 'id': id, 'body': merge(
        {'id': id, 'name': id, 'token': 'service-' + service.?name.orValue(id), 'meta': {'kept_by': 'starter'}}, service)})
      + params.own.checks.transformList(id, check, {'kind': 'check', 'id': id, 'body': merge(
        {'id': id, 'name': id, 'token': 'node-' + params.own.config.node_name}, check)})
      + params.own.watches.transformList(id, watch, {'kind': 'watches', 'id': id, 'body': merge(
        {'token': params.consul.default_token == null ? 'node-' + params.own.config.node_name : params.consul.default_token}, watch)})

  - name: known_tokens
    guard: steps.definitions.value.all(definition, definition.body.token in params.secrets)
    message: The `token` of a service, check or watch is the name of a token in settings.yaml
return:
  node: ${{ params.own.config.node_name }}
  services: ${{ steps.definitions.value.filter(definition, definition.kind == 'service').map(service, service.body.id) }}
  files: >-
    ${{ merge({
      'cluster-id': params.consul.cluster_id,
      'config.json': merge(steps.defaults.value, params.own.config),
      'tls/ca.pem': steps.tls.authority,
      'tls/agent.pem': steps.tls.certificate,
      'tls/agent-key.pem': steps.tls.key
    }, steps.definitions.value.transformMapEntry(i, definition,
      cel.bind(body, merge(definition.body, {'token': params.secrets[definition.body.token]}), {
        definition.kind + '_' + definition.id + '.json': {definition.kind: definition.kind == 'watches' ? dyn([body]) : body}
      }))) }}
