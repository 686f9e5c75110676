# What the receiver keeps, and to whom it passes alerts on.
model: fleet
imports: [tracking.yaml]

values:
  Retention:
    fields:
      alerts: {id: 1, type: uint64, doc: The most to keep.}
      age: {id: 2, type: duration, doc: "How long to keep one, once every webhook has taken it."}
  Target:
    fields:
      url: {id: 1, type: string}
      secret: {id: 2, type: string, doc: What requests are signed with; empty for none.}
      events: {id: 3, type: list<Event>, doc: Empty for all.}
      groups: {id: 4, type: list<GroupID>, doc: Empty for all vehicles.}
  Progress:
    fields:
      through: {id: 1, type: uint64, doc: The last alert that is done with.}
      missed: {id: 2, type: uint64, doc: How many alerts were dropped from a full history before it took them.}
      trouble: {id: 3, type: string, doc: Why the last attempt failed; empty if it did not.}
  WebhookStatus:
    fields:
      id: {id: 1, type: PlaceID}
      target: {id: 2, type: Target}
      progress: {id: 3, type: Progress}

messages:
  FindAlerts:
    id: 30
    doc: It searches a part of the history. A field that is zero matches all. A page may be empty and not the last.
    fields:
      cursor: {id: 1, type: uint64, doc: The number beyond which to look; zero to start at the end.}
      newest_first: {id: 2, type: bool}
      limit: {id: 3, type: uint32}
      vehicle: {id: 4, type: VehicleID}
      place: {id: 5, type: PlaceID}
      events: {id: 6, type: list<Event>}
      since: {id: 7, type: time}
      until: {id: 8, type: time, doc: Not included.}
      groups: {id: 9, type: list<GroupID>}
  AlertPage:
    id: 31
    fields:
      alerts: {id: 1, type: list<Alert>}
      cursor: {id: 2, type: uint64, doc: The last number that was looked at.}
      more: {id: 3, type: bool}
      origin: {id: 4, type: string, doc: See AlertID.}
  DefineRetention:
    id: 32
    fields:
      retention: {id: 1, type: Retention}
  DefineWebhook:
    id: 33
    doc: It adds a webhook, which gets the alerts from now on, or changes its target.
    fields:
      id: {id: 1, type: PlaceID}
      target: {id: 2, type: Target}
  RemoveWebhook:
    id: 34
    fields:
      id: {id: 1, type: PlaceID}
  NoteDelivery:
    id: 35
    fields:
      id: {id: 1, type: PlaceID}
      through: {id: 2, type: uint64}
      trouble: {id: 3, type: string}
  GetArchive: {id: 36}
  ArchiveStatus:
    id: 37
    fields:
      last_alert: {id: 1, type: uint64}
      kept: {id: 2, type: uint64}
      retention: {id: 3, type: Retention}
      webhooks: {id: 4, type: list<WebhookStatus>}
  ExpireAlerts:
    id: 38
    doc: The timer that applies the retention.
