model: risk
imports: [../screening.yaml]

messages:
  Forget:
    key: account
    fields: {account: string}

entities:
  Risk:
    fields:
      today: {type: "map<string, int64>", sharding: partitioned}

state: Risk
