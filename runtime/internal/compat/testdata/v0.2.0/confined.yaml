version: 2
tokens:
    - name: press
      scopes: read
      channels: news
      sha256: b4effc3d775bf95cffbf2590bc48184ff1950d9c970e212cfdd9243ee930d90d
      created: 2027-01-04T10:47:44Z
