# For tandemq, as /etc/tandem/tandemq.yaml. Its keys are the flags of "tandemq serve"; the unit gives --data.
http: :8080
kestrel: :22133
sqs: :9324
admin: :7410

# For a pair, and for clients on other hosts, add the keys that app.yaml shows.
