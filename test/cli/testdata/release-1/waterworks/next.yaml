version: 1
remembered_mappings: true
allow_deletes: true
on_conflict: overwrite
on_drift: overwrite
entities:
  - {table: device, key: [Test bench, V1], action: skip}
  - {table: template, key: [Base], action: skip}
