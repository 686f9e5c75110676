model: a
---
model: b
