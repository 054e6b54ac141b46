version: 1
allow_deletes: true
overwrite_secrets: true
remembered_mappings: true
mappings:
  - {table: template, from: [Agitator], to: [Mixer]}
  - {table: attribute, from: [Pump, rpm], to: [Pump, speed]}
entities:
  - {table: template, key: [Valve], action: copy, as: Slow valve}
  - {table: template, key: [Base], action: skip}
