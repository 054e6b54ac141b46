# Written by transport export (81340dcb), which may replace or remove it.
name: Mail_Host
value: '1e3'
anything: !!binary AP8=
