starter: 1
description: Create or update the policies and tokens, through one server
parameters:
  consul: {type: Hash}
  policies: {type: Hash}
  tokens: {type: Hash}
steps:
  - name: bootstrapped
    description: The leader has taken up the management token
    http: ${{ params.consul.api }}/acl/policies
    headers: &as_admin ${{ params.consul.as_admin }}
    retry: {attempts: 120, delay: 1s}

  - name: policies_before
    eval: "steps.bootstrapped.value.transformMapEntry(i, policy, {policy.Name: policy})"

  - name: policy
    for_each: ${{ params.policies }}
    http: "${{ params.consul.api }}/acl/policy${{ steps.policies_before.value[?item.key].optMap(policy, '/' + policy.ID).orValue('') }}"
    method: PUT
    headers: *as_admin
    body: ${{ item.value }}
    changed: result.value.Hash != steps.policies_before.value[?item.key].Hash.orValue('')

  - name: listed
    description: Only the plan's own, so that nobody else's secret reaches the log
    http: ${{ params.consul.api }}/acl/tokens?policy=${{ steps.policy.items.filter(put, put.item.key == 'starter')[0].value.ID }}
    headers: *as_admin

  - name: tokens_before
    eval: >-
      steps.listed.value.filter(token, token.AccessorID == uuid(token.Description))
        .transformMapEntry(i, token, {token.Description: token})

  - name: token
    for_each: ${{ params.tokens }}
    http: "${{ params.consul.api }}/acl/token${{ item.key in steps.tokens_before.value ? '/' + item.value.AccessorID : '' }}"
    method: PUT
    headers: *as_admin
    body: ${{ item.value }}
    changed: result.value.Hash != steps.tokens_before.value[?item.key].Hash.orValue('')
return:
  stale_tokens: ${{ steps.tokens_before.value.filter(name, !(name in params.tokens)) }}
  stale_policies: >-
    ${{ steps.policies_before.value.transformMap(name, policy,
      !(name in params.policies) && policy.Description == params.policies.starter.Description, policy.ID) }}
