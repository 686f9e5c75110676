version: 1
tokens:
    - name: curator
      scopes: read,write
      sha256: ca6a9b8cb367064addc6cb657d87fe84867c9ce44e0bd79f7dd611b90201d094
      created: 2026-12-29T16:51:49Z
