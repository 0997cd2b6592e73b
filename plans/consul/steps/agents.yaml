starter: 1
description: The files of each agent's config folder
parameters:
  consul: {type: Hash}
  own:
    description: The user's settings, by host
    type: >-
      Hash[String, Struct[{config => Hash, services => Hash[Pattern[/^[\w-]+$/], Hash],
        checks => Hash[Pattern[/^[\w-]+$/], Hash], watches => Hash[Pattern[/^[\w-]+$/], Hash]}]]
  secrets: {type: Hash, description: The tokens' secrets by name}
steps:
  - name: hosts
    eval: >-
      (groups.servers + groups.clients).transformMapEntry(i, host, {host.name: {
        'role': i < size(groups.servers) ? 'server' : 'client',
        'node': params.own[host.name].config.node_name,
        'address': host.vars.?address.orValue('0.0.0.0')
      }})

  - name: certificate
    description: Only a server's has the name that lets it act as one
    for_each: ${{ steps.hosts.value }}
    certificate: ${{ item.value.node }}
    authority: consul
    names:
      - ${{ item.value.role }}.${{ params.consul.datacenter }}.${{ params.own[item.key].config.?domain.orValue('consul') }}
      - localhost
      - 127.0.0.1

  - name: defaults
    plan: defaults.yaml
    parameters:
      consul: ${{ params.consul }}
      default_token: "${{ params.consul.default_token == null ? '' : params.secrets[params.consul.default_token] }}"

  - name: configs
    eval: >-
      steps.hosts.value.transformMap(name, host, merge([
        steps.defaults.value.all,
        steps.defaults.value[host.role],
        {'bind_addr': host.address, 'acl': {'tokens': {'agent': params.secrets['node-' + host.node]}}},
        params.own[name].config
      ]))

  - name: definitions
    description: Each is a service, check or watch, with the name of its token
    eval: >-
      params.own.transformMap(name, own,
        own.services.transformList(id, service, {'kind': 'service', 'id': id, 'body': merge(
          {'id': id, 'name': id, 'token': 'service-' + service.?name.orValue(id), 'meta': {'kept_by': 'starter'}}, service)})
        + own.checks.transformList(id, check, {'kind': 'check', 'id': id, 'body': merge(
          {'id': id, 'name': id, 'token': 'node-' + own.config.node_name}, check)})
        + own.watches.transformList(id, watch, {'kind': 'watches', 'id': id, 'body': merge(
          {'token': params.consul.default_token == null ? 'node-' + own.config.node_name : params.consul.default_token}, watch)}))

  - name: known_tokens
    guard: steps.definitions.value.all(name, definitions, definitions.all(definition, definition.body.token in params.secrets))
    message: The `token` of a service, check or watch is the name of a token in settings.yaml

  - name: definition_files
    eval: >-
      steps.definitions.value.transformMap(name, definitions, definitions.transformMapEntry(i, definition,
        cel.bind(body, merge(definition.body, {'token': params.secrets[definition.body.token]}), {
          definition.kind + '_' + definition.id + '.json': {definition.kind: definition.kind == 'watches' ? dyn([body]) : body}
        })))
return: >-
  ${{ steps.certificate.items.transformMapEntry(i, tls, {tls.item.key: {
    'node': tls.item.value.node,
    'services': steps.definitions.value[tls.item.key].filter(definition, definition.kind == 'service').map(service, service.body.id),
    'files': merge(steps.definition_files.value[tls.item.key], {
      'cluster-id': params.consul.cluster_id,
      'config.json': steps.configs.value[tls.item.key],
      'tls/ca.pem': tls.authority,
      'tls/agent.pem': tls.certificate,
      'tls/agent-key.pem': tls.key
    })
  }}) }}
