# Written by transport export (065ad833), which may replace or remove it.
name: P2
uid: u-2
title: 'no'
retired: null
enabled: false # local
area_id: null
link_site+link_name: null
rule: null
panel: null
script: !crlf |2+
    start()
  wait("C:\x")

# The text includes the empty lines above.
