# Written by transport export (b4d42d38), which may replace or remove it.
name: North
