starter: 1
description: Write the management token, and those named in settings.yaml, to a file that only you can read
parameters:
  file: {type: "Pattern[/^[\\/]/]", description: An absolute path on this machine}
steps:
  - name: settings
    plan: settings.yaml
  - name: secrets
    plan: steps/token_secrets.yaml
    parameters: {names: "${{ steps.settings.value.tokens.map(name, name) }}"}
  - name: write
    content: |
      ${{ json.encode({'management': steps.settings.value.management_token, 'tokens': steps.secrets.value}) }}
    destination: ${{ params.file }}
    mode: "0600"
    targets: localhost
