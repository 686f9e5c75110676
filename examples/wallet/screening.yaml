# What the wallet asks the risk app. Both import this.
model: screening

messages:
  Screen:
    key: account
    fields: {account: string, amount: int64}

errors:
  Declined:
    status: 403
    fields: {reason: string}

channels:
  screenings: {from: wallet, messages: [Screen]}
