# Written by transport export (ab676868), which may replace or remove it.
name: con
uid: u-3
title: '007'
retired: null
enabled: !!int 2 # local
area_id: null
link_site+link_name: null
rule: !blob '#<<step: [P1, null, 1]>>'
panel: null
script: !escaped |-
  a\\b\r
  c
  \xff
