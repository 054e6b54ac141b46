version: 1
on_conflict: overwrite
allow_deletes: true
mappings:
  - {table: site, from: [Test bench], to: [North works]}
  - {table: connection, from: [Test bench, plc-sim], to: [North works, plc-2]}
  - {table: connection, from: [Hilltop reservoir, analyser], create: true}
values:
  - table: connection
    key: [Hilltop reservoir, analyser]
    set: {endpoint: "tcp://analyser.water.example:502"}
