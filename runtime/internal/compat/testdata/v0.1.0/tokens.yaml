version: 1
tokens:
    - name: curator
      scopes: read,write
      sha256: 76331fb625398e53b80656fae79ff1c9213685d7e4e00dc1e1f43fdcdb940845
      created: 2026-12-25T19:45:28Z
