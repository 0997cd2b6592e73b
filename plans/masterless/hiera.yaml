version: 5
defaults:
  datadir: data
  data_hash: yaml_data
hierarchy:
  - name: One host
    path: nodes/%{trusted.certname}.yaml
  - name: All hosts
    path: common.yaml
