# For geofence, as /etc/tandem/geofence.yaml. Its keys are the flags of "geofence serve"; the unit gives --data.
http: :8080
devices: :5055

# For people and devices on other hosts, put 0.0.0.0 before each port above, and add:
# tls-cert: /etc/tandem/geofence.pem
# tls-key: /etc/tandem/geofence.key
# token-hashes: /etc/tandem/tokens.yaml
