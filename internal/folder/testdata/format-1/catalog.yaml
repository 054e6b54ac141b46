name: works
tables:
  site: {key: [name], mapped: true}
  link: {key: [site_id, name], mapped: true, secret: [password]}
  area:
    key: [parent_id, name]
    references: {parent_id: {to: area.id, empty: 0}}
  pump:
    key: [name]
    identity: uid
    label: title
    where: {retired: null}
    local: [enabled]
    references:
      rule:
        - {to: step.id, pattern: '#(\d+)'}
        - {to: none, pattern: 'ticket #(\d+)'}
      panel:
        - {to: area.id, path: '$.areas[*]'}
        - {to: area.id, path: '$.home'}
  alarm: {key: [pump_id, name], owner: pump_id}
  step: {list: position, owner: [pump_id, area_id]}
  menu: {key: [parent_id, name], owner: parent_id}
  note:
    key: [title]
    references:
      subject:
        - {to: pump.id, when: {kind: Pump}}
        - {to: alarm.id, when: {kind: Alarm}}
        - {to: none, when: {kind: URL}}
  setting:
    key: [name]
    secret: [{column: value, when: {name: "*password*"}}]
