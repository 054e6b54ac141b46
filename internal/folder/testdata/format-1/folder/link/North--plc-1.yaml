# Written by transport export (d9bc4e11), which may replace or remove it.
site_id: North
name: plc-1
password: {} # secret
