starter: 1
description: Check, before any machine is touched, that this size has what it needs
parameters:
  pe: {type: Hash}
  size: {type: String}
  forge_token: {type: String, sensitive: true}
  gitlab_token: {type: String, sensitive: true}
steps:
  - name: cd4pe
    guard: params.size != 'cd4pe' || params.forge_token != '' && params.pe.cd4pe_email != '' && (params.pe.gitlab == null || params.gitlab_token != '')
    message: CD4PE needs forge_token, cd4pe_email in settings.yaml, and gitlab_token if gitlab is set there.
