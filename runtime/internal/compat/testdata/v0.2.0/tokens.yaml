version: 1
tokens:
    - name: curator
      scopes: read,write
      sha256: dffe058a2f9abc9643609512ba7d735b1f1427bb29c317d172ebb1b04707b393
      created: 2027-01-04T10:47:44Z
