# Both apps, for "tandem up".
apps:
  wallet:
    package: ./node
    shards: 2
    port: 7401
    call: {screenings: risk}
  risk:
    package: ./risk/node
