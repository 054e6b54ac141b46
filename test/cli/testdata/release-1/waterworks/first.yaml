version: 1
allow_deletes: true
mappings:
  - {table: site, from: [Test bench], to: [North works]}
  - {table: connection, from: [Test bench, plc-sim], to: [North works, plc-2]}
  - {table: connection, from: [Test bench, analyser], create: true}
values:
  - table: connection
    key: [Test bench, analyser]
    set: {endpoint: "tcp://analyser.north.example"}
    secrets: {password: {value: typed secret}}
  - table: device
    key: [Test bench, P1]
    set: {enabled: true}
    secrets: {pin: {value: "2222"}}
