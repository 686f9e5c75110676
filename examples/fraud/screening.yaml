# What the two apps say to each other. Each imports this, and adds its own state.
model: screening

messages:
  Check:
    fields: {payment: string, card: string, amount: decimal, at: time}
  Verdict:
    fields:
      payment: string
      objection: {type: optional<string>, doc: It is absent if the payment may go ahead.}

channels:
  checks: {from: issuer, messages: [Check]}
  verdicts: {from: screener, messages: [Verdict]}
