version: 1
tokens:
    - name: curator
      scopes: read,write
      sha256: b3366ccd2b0c4b8d0a6b8c4bc26a0db3d82abeef6089390e1fccf59e53fda3bf
      created: 2026-12-31T05:33:11Z
