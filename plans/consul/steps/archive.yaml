starter: 1
description: Put the program from a checked release archive on each host
parameters:
  consul: {type: Hash}
  arch: {type: "Hash[String, String]", description: By host}
steps:
  - name: checksums
    guard: params.arch.all(host, arch, arch in params.consul.sha256)
    message: sha256 in settings.yaml needs an entry for each of ${{ params.arch.transformList(host, arch, arch).distinct() }}

  - name: binary
    fetch: ${{ params.consul.archive.replace('{version}', params.consul.version).replace('{arch}', params.arch[target.name]) }}
    sha256: ${{ params.consul.sha256[params.arch[target.name]] }}
    extract: consul
    destination: ${{ params.consul.binary }}
    mode: "0755"
