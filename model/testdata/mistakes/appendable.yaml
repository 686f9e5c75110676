model: notes
messages:
  Write:
    fields:
      text: {type: bytes, appendable: true}
entities:
  Book:
    fields:
      title: {type: string, appendable: true}
      text: {type: bytes, appendable: true}
state: Book
