# For tandem-node@APP, as /etc/tandem/APP.yaml. Its keys are the node's flags; the unit gives --data.
# As it stands, this is a node alone, on loopback.
listen: :7400
admin: :7410
http: :8400

# For a pair on two hosts, put 0.0.0.0 before each port above, and add:
# peer: 10.0.0.2:7400
# witness: 10.0.0.3:7390
# tls-ca: /etc/tandem/ca.pem
# tls-cert: /etc/tandem/a.pem
# tls-key: /etc/tandem/a.key
# token-hashes: /etc/tandem/tokens.yaml
