starter: 1
description: Start the agents together, since there is no leader until all servers are up
parameters:
  consul: {type: Hash}
steps:
  - name: service
    service: consul
    state: started
    enabled: true

  - name: pending
    plan: pending.yaml
    parameters: &consul {consul: "${{ params.consul }}"}

  # An agent that an earlier config has cut off is in no quorum, and waits in vain for its turn.
  - name: cut_off
    when: params.consul.restart_on_change && size(steps.pending.value.restart) > 0
    targets: ${{ steps.pending.value.restart }}
    steps:
      - name: leader
        http: ${{ params.consul.api }}/status/leader
        success: result.status_code == 200 && result.value != ''
        retry: {attempts: 15, delay: 1s}
        catch_errors: true
      - name: restart
        when: "!steps.leader.on[target.name].ok"
        service: consul
        state: restarted

  - name: joined
    plan: joined.yaml
    parameters: *consul
