starter: 1
description: The secret of each token. It is stored before Consul hears of it, so no crash can lose it
parameters:
  names: {type: "Array[String[1]]"}
steps:
  - name: token
    for_each: ${{ params.names }}
    secret: token ${{ item }}
    format: uuid
return: "${{ steps.token.items.transformMapEntry(i, token, {token.item: token.value}) }}"
