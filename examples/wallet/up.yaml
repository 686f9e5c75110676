# Both apps, with one shard each, for "tandem up".
apps:
  wallet:
    package: ./node
    port: 7401
    call: {screenings: risk}
  risk:
    package: ./risk/node
