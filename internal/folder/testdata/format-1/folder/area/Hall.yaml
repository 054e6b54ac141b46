# Written by transport export (9b3a73e4), which may replace or remove it.
parent_id: 0
name: Hall
step:
  - pump_id: null
    position: 1
    command: sweep
