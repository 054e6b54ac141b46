name: boards
tables:
  site: {key: [name]}
  chart:
    key: [name]
    identity: uid
    where: {deleted_at: null}
    new_id: {counter: ids.last_id, where: {name: chart}}
  board:
    key: [parent_id, name]
    references:
      parent_id: {to: board.id, empty: 0}
      layout: {to: chart.id, path: '$.panels[*].chart'}
      formula: {to: step.id, pattern: '\{(\d+)\}'}
  comment:
    key: [uid]
    label: title
    references:
      subject_id:
        - {to: site.id, when: {subject_type: Site}}
        - {to: none, when: {subject_type: Ticket}}
  setting:
    key: [name]
    secret: [{column: value, when: {name: "*password*"}}]
  step: {list: id, owner: [board_id, site_id], secret: [token]}
after_apply:
  - {tables: [board], tell: Reload the boards.}
