# Written by transport export (e417c720), which may replace or remove it.
format: 1
catalog: works
environment: test
selection: {all: true}
tables:
  - name: alarm
    key: [pump_id, name]
    owner: pump_id
    columns:
      - {name: pump_id, references: pump}
      - {name: name, type: text}
      - {name: limit, type: float}
      - {name: priority, type: integer}
      - {name: cost, type: decimal}
      - {name: since, type: date}
  - name: area
    key: [parent_id, name]
    columns:
      - {name: parent_id, type: integer, references: area, forms: [{to: area, column: id, empty: '0'}]}
      - {name: name, type: text}
  - name: link
    key: [site_id, name]
    mapped: true
    columns:
      - {name: site_id, references: site}
      - {name: name, type: text}
      - {name: password, type: text, secret: true}
  - name: menu
    key: [parent_id, name]
    owner: parent_id
    columns:
      - {name: parent_id, references: menu}
      - {name: name, type: text}
      - {name: menu, type: text}
  - name: note
    key: [title]
    columns:
      - {name: title, type: text}
      - {name: kind, type: text}
      - {name: subject, type: text, references: pump, forms: [{to: pump, column: id, when: [{column: kind, values: [Pump]}]}, {to: alarm, column: id, when: [{column: kind, values: [Alarm]}]}, {when: [{column: kind, values: [URL]}]}]}
      - {name: dependency, type: text}
  - name: pump
    key: [name]
    label: title
    columns:
      - {name: name, type: text}
      - {name: uid, type: text}
      - {name: title, type: text}
      - {name: retired, type: date}
      - {name: enabled, type: boolean, local: true}
      - {name: area_id, references: area}
      - {name: link_site+link_name, references: link}
      - {name: rule, type: text, embedded: [{to: step, column: id, pattern: '#(\d+)'}]}
      - {name: panel, type: text, embedded: [{to: area, column: id, path: '$.areas[*]'}, {to: area, column: id, path: '$.home'}]}
      - {name: script, type: text}
    identity: uid
    where: [{column: retired, values: [null]}]
  - name: setting
    key: [name]
    columns:
      - {name: name, type: text}
      - {name: value, type: text, secret_when: [[{column: name, values: ['*password*']}]]}
      - {name: anything, type: any}
  - name: site
    key: [name]
    mapped: true
    columns:
      - {name: name, type: text}
  - name: step
    key: [pump_id, area_id]
    owner: pump_id
    columns:
      - {name: pump_id, references: pump}
      - {name: area_id, references: area}
      - {name: position, type: integer}
      - {name: command, type: text}
    further_owners: [area_id]
    list: position
