# For tandem-witness, as /etc/tandem/witness.yaml. Its keys are the flags of "tandem witness"; the unit gives --data.
listen: :7390

# For nodes on other hosts, put 0.0.0.0 before the port above, and add:
# tls-ca: /etc/tandem/ca.pem
# tls-cert: /etc/tandem/w.pem
# tls-key: /etc/tandem/w.key
