version: 1
remembered_mappings: true
on_conflict: overwrite
on_drift: overwrite
mappings:
  - {table: site, from: [Depot], to: [North works]}
  - {table: connection, from: [Depot, radio], create: true}
