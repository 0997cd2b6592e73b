starter: 1
description: The cluster's settings, which every plan here reads. Fill in the defaults.
parameters:
  install:
    type: Enum[archive, package, none]
    default: archive
    description: With none, Consul is already at `binary`
  version:
    type: String
    default: ""
    description: REQUIRED for an archive. Without one, a package stays at the version that is installed
  sha256:
    type: Hash[Enum[amd64, arm64], Pattern[/^[0-9a-fA-F]{64}$/]]
    default: {}
    description: REQUIRED for an archive. Its checksum for each kind of host, from the release's SHA256SUMS
  archive:
    type: Pattern[/^(https?:|~?\/)/]
    default: https://releases.hashicorp.com/consul/{version}/consul_{version}_linux_{arch}.zip
    description: A URL, or an absolute path on this machine
  package:
    type: String[1]
    default: consul
  binary:
    type: Optional[Pattern[/^(\/[\w.+-]+)+$/]]
    default: null
    description: By default /usr/bin/consul for a package, and otherwise /usr/local/bin/consul

  datacenter:
    type: Pattern[/^[a-z0-9_-]+$/]
    default: dc1
    description: It cannot change later
  agents:
    type: >-
      Hash[String[1], Struct[{
        Optional[config] => Hash,
        Optional[services] => Hash[Pattern[/^[\w-]+$/], Hash],
        Optional[checks] => Hash[Pattern[/^[\w-]+$/], Hash],
        Optional[watches] => Hash[Pattern[/^[\w-]+$/], Hash]
      }]]
    description: What the agents of each inventory group get, in Consul's own words
    default:
      all:
        config: {log_level: INFO}
      # clients:
      #   services:
      #     web: {port: 80, check: {http: "http://localhost/", interval: 10s}}
      #   checks:
      #     ssh: {tcp: "localhost:22", interval: 30s}
      #   watches:
      #     web: {type: service, service: web, args: [/usr/local/bin/update-proxy]}
  policies:
    type: Hash[Pattern[/^[\w-]+$/], Variant[String, Hash]]
    description: ACL rules by name, as HCL text or as a map
    default:
      discovery:
        node_prefix: {"": {policy: read}}
        service_prefix: {"": {policy: read}}
  tokens:
    type: Hash[Pattern[/^[\w-]+$/], Array[String[1], 1]]
    description: The policies of each token. Its secret is generated
    default:
      discovery: [discovery]
  default_token:
    type: Optional[String[1]]
    default: discovery
    description: The token of requests that bring none, DNS among them

  user:
    type: Pattern[/^[a-z_][a-z0-9_-]*$/]
    default: consul
    description: Made, with a group of the same name, if it is missing
  extra_groups:
    type: Array[String[1]]
    default: []
  config_dir:
    type: Pattern[/^(\/[\w.+-]+){2,}$/]
    default: /etc/consul.d
    description: It cannot change later
  data_dir:
    type: Pattern[/^(\/[\w.+-]+){2,}$/]
    default: /var/lib/consul
    description: It cannot change later
  http_port:
    type: Integer[1, 65535]
    default: 8500
    description: The API's port on each host's loopback. It cannot change later
  purge:
    type: Boolean
    default: true
    description: Remove whatever else is in config_dir
  restart_on_change:
    type: Boolean
    default: true
    description: False writes a changed config, and leaves the restart to a run with this set to true

# There is nothing to fill in below.
steps:
  - name: filled_in
    guard: params.install != 'archive' || params.version != '' && size(params.sha256) > 0
    message: Fill in version and sha256 in settings.yaml.
  - name: management
    secret: management_token
    format: uuid
  - name: gossip
    secret: gossip_key
    format: base64
return: >-
  ${{ merge(params, {
    'binary': params.binary != null ? params.binary : params.install == 'package' ? '/usr/bin/consul' : '/usr/local/bin/consul',
    'api': 'http://127.0.0.1:%d/v1'.format([params.http_port]),
    'gossip_key': base64.encode(steps.gossip.value),
    'cluster_id': uuid(sha256(steps.gossip.value)) +
      '\ndatacenter=%s data_dir=%s http_port=%d\n'.format([params.datacenter, params.data_dir, params.http_port]),
    'management_token': steps.management.value,
    'as_admin': {'X-Consul-Token': steps.management.value},
    'admin_env': {'CONSUL_HTTP_ADDR': '127.0.0.1:%d'.format([params.http_port]), 'CONSUL_HTTP_TOKEN': steps.management.value}
  }) }}
