# The scripts, the server's tests and the browser's share this schema, which needs most of the catalog's words.
name: words
tables:
  site:  {key: [name], identity: uuid, where: {deleted_at: null}}
  chart: {key: [code], label: title}
  board:
    key: [name]
    references:
      layout: {to: chart.id, path: '$.panels[*].chart'}
  comment:
    key: [title]
    references:
      subject:
        - {to: site.id,  when: {subject_type: Site}}
        - {to: chart.id, when: {subject_type: Chart}}
        - {to: none,     when: {subject_type: URL}}
  setting:
    key: [name]
    secret: [{column: value, when: {name: "*password*"}}]
  job:
    key: [name]
    references:
      rule: {to: step.id, pattern: '#(\d+)'}
  step: {list: id, owner: job_id, secret: [token]}
after_apply:
  - tables: [board, site]
    sql: |
      DELETE FROM cache;
      INSERT INTO cache SELECT name FROM board
  - {tables: [board], tell: "Reload the boards."}
  - {tables: [setting], tell: "Restart the mailer."}
