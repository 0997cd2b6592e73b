version: 5
defaults: {datadir: data, data_hash: yaml_data}
hierarchy:
  - {name: not for plans, path: catalog.yaml}
plan_hierarchy:
  - {name: nodes, glob: "nodes/*.yaml"}
  - {name: json, path: site.json, data_hash: json_data}
  - {name: common, paths: [missing.yaml, common.yaml]}
