# Written by transport export (eac9a777), which may replace or remove it.
name: P1
uid: u-1
title: Inlet
retired: null
enabled: true # local
area_id: [{area: [null, Hall]}, Bay 1/2]
link_site+link_name: [North, plc-1]
rule: 'after #<<step: [P1, null, 2]>>, x <<"<<">> 1, ticket #<<"77">>'
panel: '{"areas":[<<area: [null, Hall]>>,<<area: [{area: [null, Hall]}, Bay 1/2]>>],"home":<<area#2: [null, Hall]>>}'
script: |
  if dry:
  	stop()  
alarm:
  - name: Hot
    limit: 80
    priority: 1
    cost: 1.5
    since: '2025-01-31'
  - name: Odd
    limit: .inf
    priority: !!str high
    cost: 3
    since: !!str soon
step:
  - area_id: null
    position: 10
    command: open
  - area_id: null
    position: 20
    command: run
