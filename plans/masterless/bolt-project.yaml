modulepath: [modules]
hiera-config: hiera.yaml
apply-settings:
  show_diff: true
