starter: 1
description: Wait until the agents know of a leader
parameters:
  consul: {type: Hash}
steps:
  - name: leader
    http: ${{ params.consul.api }}/status/leader
    success: result.status_code == 200 && result.value != ''
    retry: {attempts: 120, delay: 1s}
