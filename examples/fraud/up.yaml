# Both apps, for "tandem up".
apps:
  issuer:
    package: ./issuer/node
    port: 7401
    subscribe: {verdicts: screener}
  screener:
    package: ./screener/node
    subscribe: {checks: issuer}
